{{- /* RBAC gives every kerf-node the same rights. This holds each to its own node, which its token names. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-node-scope") | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [gpu.deckhouse.io]
        apiVersions: ["*"]
        resources: [physicalgpus, physicalgpus/status]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes]
        operations: [UPDATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [events]
        operations: [CREATE, UPDATE]
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [DELETE]
  matchConditions:
    - name: by-kerf-node
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:kerf-node'
  variables:
    - name: node
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
    - name: versions
      expression: "[dyn(object), dyn(oldObject)].filter(o, o != null)"
  validations:
    - expression: variables.node != ''
      message: kerf-node must use the token of its pod, which names its node
      reason: Forbidden
    # A name too long for a PCI address to follow it is shortened, and then only the owner can be checked.
    - expression: >-
        request.kind.kind != 'PhysicalGPU' || variables.versions.all(o,
          o.metadata.?ownerReferences.orValue([]).exists(r, r.kind == 'Node' && r.name == variables.node) &&
          o.?status.?nodeInfo.?nodeName.orValue(variables.node) == variables.node &&
          (size(variables.node) > 236 || (o.metadata.name.startsWith(variables.node) &&
            o.metadata.name.substring(size(variables.node)).matches('^-[0-9a-f]{4,8}(-[0-9a-f]{2}){2}-[0-7]$'))))
      messageExpression: "'kerf-node on ' + variables.node + ' may write only the PhysicalGPUs of that node'"
      reason: Forbidden
    - expression: >-
        request.kind.kind != 'Node' || (
          object.metadata.name == variables.node &&
          object.?spec == oldObject.?spec &&
          variables.versions.all(o, o.metadata.?annotations.orValue({}).all(key,
            key in ['gpu.deckhouse.io/labels', 'gpu.deckhouse.io/default-layout'] || key.startsWith('gpu.deckhouse.io/labels.') ||
            object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key])) &&
          object.metadata.?finalizers == oldObject.metadata.?finalizers &&
          object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
          variables.versions.all(o, o.metadata.?labels.orValue({}).all(key,
            key == 'gpu.deckhouse.io/vendor' || key.startsWith('vendor.gpu.deckhouse.io/') ||
            key.startsWith('device.gpu.deckhouse.io/') ||
            key in ['gpu.deckhouse.io/layout', 'nvidia.com/mig.config.state'] ||
            key == 'gpu.deckhouse.io/sharing-group' ||
            {{- with $label := include "kerf.primaryLayoutLabel" $ }}
            key in ['{{ $label }}', '{{ $label }}.state'] ||
            {{- end }}
            {{- range include "kerf.otherLayoutLabels" $ | fromJson }}
            key in ['{{ . }}.state', '{{ . }}.layout'] ||
            {{- end }}
            {{- $domain := include "kerf.adapterField" (list $ "devicePlugin" "configLabel") | splitList "/" | first }}
            {{- if not (has $domain (list "" "nvidia.com")) }}
            key.startsWith('{{ $domain }}/') ||
            {{- end }}
            {{- range include "kerf.adapters" $ | fromJson }}
            {{- range (.nodeLabels).domains }}
            key.startsWith('{{ . }}/') ||
            {{- end }}
            {{- end }}
            (key.matches('^nvidia[.]com/(gpu|mig|mig-[a-z0-9.-]+|mps|cuda|vgpu|gfd)[.]') &&
              !key.startsWith('nvidia.com/gpu.deploy.') && key != 'nvidia.com/gpu.workload.config') ||
            object.metadata.?labels[?key] == oldObject.metadata.?labels[?key])))
      messageExpression: "'kerf-node on ' + variables.node + ' may change only the vendor labels of that node'"
      reason: Forbidden
    - expression: request.kind.kind != 'Event' || variables.versions.all(o, o.?source.?host.orValue('') == variables.node)
      messageExpression: "'kerf-node on ' + variables.node + ' may write only Events whose source is that node'"
      reason: Forbidden
    - expression: >-
        request.kind.kind != 'Pod' || variables.versions.all(o, o.?spec.?nodeName.orValue('') == variables.node &&
          o.metadata.?ownerReferences.orValue([]).exists(r, r.kind == 'DaemonSet' && r.name == 'kerf-mps'))
      messageExpression: "'kerf-node on ' + variables.node + ' may delete only the kerf-mps pod of that node'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-node-scope") | nindent 2 }}
spec:
  policyName: kerf-node-scope
  validationActions: [Deny]
