{{- /* Hooks outlive the release's own objects, so they bring their own account. */}}
{{- if include "kerf.runsHooks" . }}
{{- $both := include "kerf.hook" "pre-delete,post-delete" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kerf.metadata" (list $ "kerf-uninstall") | nindent 2 }}
  {{- $both | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-uninstall") | nindent 2 }}
  {{- $both | nindent 2 }}
rules:
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims]
    verbs: [list]
  - apiGroups: [resource.k8s.io, gpu.deckhouse.io]
    resources: [resourceslices, deviceclasses, resourceclaimtemplates, physicalgpus, gpuholds]
    verbs: [list, delete, deletecollection]
  # It patches those that wait for a GPUQuota.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch]
  - apiGroups: [gpu.deckhouse.io]
    resources: [gpuquotas, gpuquotas/status]
    verbs: [list, update]
  - apiGroups: [rbac.authorization.k8s.io, admissionregistration.k8s.io]
    resources: [clusterroles, clusterrolebindings, validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [kerf-controller-gpu-quotas]
    verbs: [delete]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kerf-controller]
    verbs: [delete]
---
{{ include "kerf.binding" (list $ "ClusterRole" "kerf-uninstall") }}
  {{- $both | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kerf.metadata" (list $ "kerf-uninstall") | nindent 2 }}
  {{- $both | nindent 2 }}
rules:
  # The nodes' presets.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, delete, deletecollection]
---
{{ include "kerf.binding" (list $ "Role" "kerf-uninstall") }}
  {{- $both | nindent 2 }}
{{- $namespace := printf "--namespace=%s" .Release.Namespace }}
{{- $check := list "check" (printf "--release=%s" .Release.Name) $namespace (printf "--revision=%d" .Release.Revision) }}
{{- $clean := list "clean" (include "kerf.primaryLayoutLabel" $ | default "nvidia.com/mig.config" | printf "--layout-label=%s") $namespace }}
{{- range include "kerf.otherLayoutLabels" $ | fromJson }}
{{- $clean = append $clean (printf "--layout-label=%s" .) }}
{{- end }}
{{- range $hook, $args := dict "pre-delete" $check "post-delete" $clean }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "kerf.metadata" (list $ (printf "kerf-%s" $hook)) | nindent 2 }}
  {{- include "kerf.hook" $hook | nindent 2 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: {{ eq $hook "pre-delete" | ternary 0 3 }}
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: kerf-uninstall
      {{- include "kerf.hookPlacement" $ | nindent 6 }}
      containers:
        - name: uninstall
          {{- include "kerf.image" $ | nindent 10 }}
          command: [/opt/java/bin/java, "@/opt/kerf/uninstall.args"]
          args: {{ toJson $args }}
          resources: {{ toJson $.Values.controller.resources }}
          {{- include "kerf.unprivileged" $ | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
{{- end }}
{{- end }}
