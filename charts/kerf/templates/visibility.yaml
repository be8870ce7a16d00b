{{- if include "kerf.visibility" . }}
{{- $group := "visibility.gpu.deckhouse.io" }}
# What kubectl kerf reads. Without a caBundle here, the controller or an injector adds one.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  {{- include "kerf.webhookMetadata" (list $ (printf "v1alpha1.%s" $group)) | nindent 2 }}
spec:
  group: {{ $group }}
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: kerf-webhook, namespace: {{ .Release.Namespace | quote }}, port: 443}
  {{- with include "kerf.caBundle" . }}
  caBundle: {{ . }}
  {{- end }}
---
# In a namespace, none of this names another. A review is answered and never stored, so it is a read too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-visibility-tenant") | nindent 2 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - {apiGroups: [{{ $group }}], resources: [gpupods, freeresources], verbs: [list]}
  - {apiGroups: [{{ $group }}], resources: [podexplanations], verbs: [get]}
  - {apiGroups: [{{ $group }}], resources: [podreviews], verbs: [create]}
---
# For a ClusterRoleBinding of yours. The nodes name every tenant.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-visibility") | nindent 2 }}
rules:
  - {apiGroups: [{{ $group }}], resources: [gpunodes, gpupods, freeresources, podexplanations, podreviews], verbs: [get, list, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-controller-visibility") | nindent 2 }}
rules:
  # To know the API server by its certificate, and to ask it what a caller may do.
  - {apiGroups: [""], resources: [configmaps], resourceNames: [extension-apiserver-authentication], verbs: [list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  {{- if include "kerf.vendorNames" . }}
  # A label there decides which webhook a pod meets.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
  {{- end }}
  {{- if not (include "kerf.suppliedSecret" .) }}
  - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], resourceNames: [v1alpha1.{{ $group }}], verbs: [patch]}
  {{- end }}
  # It is deleted if it stays unreachable.
  - {apiGroups: [apiregistration.k8s.io], resources: [apiservices], resourceNames: [v1alpha1.{{ $group }}], verbs: [get, list, watch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-controller-visibility") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kerf-controller-visibility}
subjects:
  - {kind: ServiceAccount, name: kerf-controller, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
