{{- if and .Values.dra.enabled (not .Values.mps.enabled) }}
{{- $advice := "needs mps.enabled=true in Kerf's values; set that, or use TimeSlicing instead" }}
{{- if include "kerf.runsHooks" . }}
{{- range (lookup "gpu.deckhouse.io/v1alpha1" "GPUClass" "" "").items }}
{{- $isTheCharts := eq (dig "annotations" "meta.helm.sh/release-name" "" .metadata) $.Release.Name }}
{{- $spec := .spec | default dict }}
{{- if and (not $isTheCharts) (has ($spec.vendor | default "" | trim | lower) (list "" "nvidia")) (has "MPS" (append ($spec.offers | default list) (dig "sharing" "strategy" "" $spec))) }}
{{- fail (printf "MPS in GPUClass %s %s" .metadata.name $advice) }}
{{- end }}
{{- end }}
{{- end }}
# Without kerf-mps no NVIDIA GPU offers MPS, and the pods of such a class would wait for ever.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-mps-off") | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [gpu.deckhouse.io], apiVersions: ["*"], resources: [gpuclasses], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: a-new-spec
      expression: oldObject == null || object.?spec != oldObject.?spec
    # An upgrade that turns MPS on writes the chart's class before it deletes this policy.
    - name: not-the-charts
      expression: object.metadata.?labels[?'app.kubernetes.io/part-of'].orValue('') != 'kerf'
    - name: covers-nvidia
      expression: object.?spec.?vendor.orValue('').trim().lowerAscii() in ['', 'nvidia']
  validations:
    - expression: "!('MPS' in object.?spec.?offers.orValue([])) && object.?spec.?sharing.?strategy.orValue('') != 'MPS'"
      message: MPS in a GPUClass {{ $advice }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-mps-off") | nindent 2 }}
spec:
  policyName: kerf-mps-off
  validationActions: [Deny]
{{- end }}
