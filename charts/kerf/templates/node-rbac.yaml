apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kerf.metadata" (list $ "kerf-node") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-node") | nindent 2 }}
rules:
  - apiGroups: [gpu.deckhouse.io]
    resources: [physicalgpus]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [gpu.deckhouse.io]
    resources: [physicalgpus/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [get]
  # To see whether a container has anything beside an MPS share, which pod waits for MPS, and when the pods of a device plugin have ended.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  # To read a claim as soon as its pod is bound to the node, and to see the pod of a vendor's own plugin come.
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch]
  # To remove the resources that Kerf no longer offers.
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [get, patch]
  {{- if not .Values.dra.enabled }}
  - apiGroups: [deckhouse.io]
    resources: [nodegroups]
    verbs: [list, watch]
  {{- end }}
  # To see whether pods can choose a runtime that gives out GPUs by itself.
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  # To see whether another DRA driver serves the node's GPUs.
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices]
    verbs: [list, watch]
---
{{ include "kerf.binding" (list $ "ClusterRole" "kerf-node") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kerf.metadata" (list $ "kerf-node-revision") | nindent 2 }}
rules:
  # To see whether the node joined after kerf-node's present version was installed.
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "kerf.metadata" (list $ "kerf-node-revision") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kerf-node-revision}
subjects:
  - {kind: ServiceAccount, name: kerf-node, namespace: {{ quote .Release.Namespace }}}
