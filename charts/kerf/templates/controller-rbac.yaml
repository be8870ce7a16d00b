apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kerf.metadata" (list $ "kerf-controller") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-controller") | nindent 2 }}
rules:
  {{- if not .Values.dra.enabled }}
  - apiGroups: [gpu.deckhouse.io]
    resources: [physicalgpus]
    verbs: [list, watch]
  # To remove what DRA mode has left.
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, deviceclasses]
    verbs: [deletecollection]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaimtemplates]
    verbs: [list, delete]
  # To evict the pods of a GPU whose layout changes.
  - apiGroups: ["", resource.k8s.io]
    resources: [pods, resourceclaims]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
  # To evict a pod that has lost its sandbox, so that its Job counts no failure. The policy kerf-controller-pods allows no more.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  {{- else }}
  - apiGroups: [gpu.deckhouse.io]
    resources: [gpuclasses, physicalgpus]
    verbs: [list, watch]
  - apiGroups: [gpu.deckhouse.io]
    resources: [gpuclasses/status]
    verbs: [update]
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, deviceclasses]
    verbs: [list, watch, create, update, delete]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    # It patches the metadata of those under a GPUQuota.
    verbs: [get, list, watch, create, patch, delete]
  # To extend an administrator's taint to the devices that overlap the one that it names.
  - apiGroups: [resource.k8s.io]
    resources: [devicetaintrules]
    verbs: [list, watch]
  # To grant or refuse a share, and to record UUIDs. From Kubernetes 1.36 that takes the second rule too.
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/status]
    verbs: [patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims/driver]
    resourceNames: [gpu.deckhouse.io]
    verbs: ["arbitrary-node:patch"]
  # To turn away a pod whose claim the node cannot prepare.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
  # So that its Job does not count that as a failure. The policy kerf-controller-pods allows no more.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # To tell a pod why it waits, which depends on the nodes that it may run on.
  - apiGroups: [""]
    resources: [pods, nodes]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [patch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaimtemplates]
    verbs: [get, list, watch, create]
  - apiGroups: [""]
    resources: [resourcequotas, limitranges]
    verbs: [list, watch]
  - apiGroups: [gpu.deckhouse.io]
    resources: [gpuholds]
    verbs: [list, watch, create, update, delete]
  # To evict nobody against a budget, or for a pod whose volumes keep it off the node.
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list, watch]
  # To leave alone the pods that Kueue has admitted, which their labels do not prove.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [list, watch]
  {{- if eq (include "kerf.defaultClassMaker" .) "controller" }}
  - apiGroups: [gpu.deckhouse.io]
    resources: [gpuclasses]
    resourceNames: [gpu]
    verbs: [get, create, patch]
  {{- end }}
  {{- if .Values.defaultClass.enabled }}
  # For the classes of the vendors that gpu leaves out. Some clusters let only those who may delete an object change its owner.
  - apiGroups: [gpu.deckhouse.io]
    resources: [gpuclasses]
    verbs: [create]
  - apiGroups: [gpu.deckhouse.io]
    resources: [gpuclasses]
    resourceNames: {{ include "kerf.adapters" . | fromJson | keys | sortAlpha | toJson }}
    verbs: [update, delete]
  {{- end }}
  {{- if not (include "kerf.suppliedSecret" .) }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kerf-webhook, zz-kerf-webhook]
    verbs: [get, list, watch, patch]
  {{- else }}
  # To check the certificate against the caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [kerf-webhook]
    verbs: [list, watch]
  {{- end }}
  {{- end }}
---
{{ include "kerf.binding" (list $ "ClusterRole" "kerf-controller") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kerf.metadata" (list $ "kerf-controller") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    {{- with include "kerf.suppliedSecret" . }}
    resourceNames: [{{ quote . }}]
    verbs: [list, watch]
    {{- else }}
    resourceNames: [kerf-webhook]
    verbs: [get, list, watch, update, create, patch]
    {{- end }}
  {{- if .Values.dra.enabled }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kerf-earlier-vendors]
    verbs: [get, list, watch, patch]
  {{- end }}
  # To publish a node's GPUs only while its kerf-node is ready.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kerf-controller]
    verbs: [get, update, patch]
---
{{ include "kerf.binding" (list $ "Role" "kerf-controller") }}
