{{- $plugin := .Values.devicePlugin }}
{{- if and .Values.dra.enabled (semverCompare "1.33.x-0" .Capabilities.KubeVersion.Version) }}
{{- fail "DRA mode needs Kubernetes 1.34 or newer; on 1.33, set dra.enabled=false" }}
{{- end }}
{{- if not .Values.dra.enabled }}
{{- $configLabel := include "kerf.adapterField" (list $ "devicePlugin" "configLabel") }}
{{- if not $configLabel }}
{{- fail "dra.enabled=false needs adapters.nvidia enabled, with Kerf's image, or an adapter that has devicePlugin" }}
{{- end }}
{{- range $plugin.groups }}
{{- if and .migLayout (not (include "kerf.primaryLayoutLabel" $)) }}
{{- fail (printf "the group %s of devicePlugin.groups has a migLayout, but no adapter has layouts with a label in its own domain" .name) }}
{{- end }}
{{- end }}
# Every kerf-node watches this, so a change needs no restart.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kerf.metadata" (list $ "kerf-device-plugin") | nindent 2 }}
data:
  values.yaml: {{ dict "migStrategy" $plugin.migStrategy "defaultFile" $plugin.config.default "fallbackStrategies" $plugin.config.fallbackStrategies "filesAcrossNamespaces" ($plugin.config.acrossNamespaces | default list) "groups" $plugin.groups | toYaml | quote }}
{{- with $plugin.config.map }}
{{- if $plugin.config.name }}
{{- fail "set either devicePlugin.config.name or devicePlugin.config.map, not both" }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kerf.metadata" (list $ (include "kerf.pluginFiles" $)) | nindent 2 }}
data: {{ toJson . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kerf.metadata" (list $ "kerf-node") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: {{ list "kerf-device-plugin" (include "kerf.pluginFiles" .) | compact | toJson }}
    verbs: [list, watch]
---
{{ include "kerf.binding" (list $ "Role" "kerf-node") }}
---
# Refuses a workload that asks for more replicas than its nodes give. The controller writes the policy, which lists them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-replica-limits") | nindent 2 }}
spec:
  policyName: kerf-replica-limits
  validationActions: [Deny]
  # Whatever the controller writes, the policy can refuse nothing else.
  matchResources:
    resourceRules:
      - apiGroups: ["", apps, batch]
        apiVersions: [v1]
        resources: [pods, replicationcontrollers, deployments, replicasets, statefulsets, daemonsets, jobs, cronjobs]
        operations: [CREATE, UPDATE]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-replica-limits") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicybindings]
    resourceNames: [kerf-replica-limits]
    verbs: [list, watch]
  # Some clusters let only those who may delete an object give it an owner.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies]
    resourceNames: [kerf-replica-limits]
    verbs: [list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-replica-limits") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kerf-replica-limits}
subjects:
  - {kind: ServiceAccount, name: kerf-controller, namespace: {{ quote .Release.Namespace }}}
{{- end }}
---
# A kerf-node may write a Node's status only to take the names of withdrawn resources off its own.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-node-status") | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [nodes/status], operations: [UPDATE]}
  matchConditions:
    - name: by-kerf-node
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:kerf-node'
  variables:
    - {name: was, expression: dyn(oldObject)}
    - {name: is, expression: dyn(object)}
  validations:
    - expression: >-
        object.metadata.name == request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('') &&
        ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(field,
          variables.is.metadata[?field] == variables.was.metadata[?field]) &&
        [variables.is, variables.was].all(o, o.status.all(field,
          field in ['capacity', 'allocatable'] || variables.is.status[?field] == variables.was.status[?field])) &&
        ['capacity', 'allocatable'].all(amounts, [variables.is, variables.was].all(o, o.status[amounts].all(name,
          variables.is.status[amounts][?name] == variables.was.status[amounts][?name] || (
            {{- $prefixes := list (printf "%s/" (include "kerf.adapterField" (list $ "devicePlugin" "configLabel") | default "nvidia.com" | splitList "/" | first)) }}
            {{- range include "kerf.adapters" $ | fromJson }}{{ if .nodeLabels }}{{ $prefixes = concat $prefixes (.rivalResources | default list) }}{{ end }}{{ end }}
            ({{ range $index, $prefix := $prefixes }}{{ if $index }} || {{ end }}name.startsWith({{ toJson $prefix }}){{ end }}) && !(name in variables.is.status[amounts]) &&
            variables.was.status[amounts][name] == '0'))))
      message: kerf-node may only remove GPU resources of no capacity from the status of its own node
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-node-status") | nindent 2 }}
spec:
  policyName: kerf-node-status
  validationActions: [Deny]
