{{- if .Values.layouts.enabled }}
{{- /* Each vendor has its own ConfigMaps, whose names end in its name unless its label is the primary one. */}}
{{- $presets := list "-mig-config" }}
{{- $files := compact (list .Values.layouts.configMap) }}
{{- range $name, $_ := include "kerf.otherLayoutLabels" . | fromJson }}
{{- $presets = append $presets (printf "-mig-config-%s" $name) }}
{{- with $.Values.layouts.configMap }}
{{- $files = append $files (printf "%s-%s" . $name) }}
{{- end }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kerf.metadata" (list $ "kerf-layouts") | nindent 2 }}
rules:
  # Each node's presets, whose names RBAC cannot know. The policy below holds a node to its own.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, update]
  {{- with $files }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: {{ toJson . }}
    verbs: [list, watch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "kerf.metadata" (list $ "kerf-layouts") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kerf-layouts}
subjects:
  - {kind: ServiceAccount, name: kerf-node, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-node-presets") | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: by-kerf-node
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:kerf-node'
  variables:
    - name: node
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
  validations:
    - expression: >-
        {{ toJson $presets }}.exists(suffix, object.metadata.name == variables.node + suffix) &&
        !(object.metadata.name in {{ toJson $files }})
      messageExpression: "'kerf-node on ' + variables.node + ' may write only the presets of that node'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-node-presets") | nindent 2 }}
spec:
  policyName: kerf-node-presets
  validationActions: [Deny]
{{- end }}
