{{- /* Not empty if Kerf serves NVIDIA's resource names by DRA. */}}
{{- define "kerf.nvidiaNames" -}}
{{- $adapter := (.Values.adapters).nvidia }}
{{- if and .Values.dra.enabled (.Values.vendorNames).enabled $adapter (dig "enabled" true ($adapter | default dict)) }}true{{ end }}
{{- end }}

{{- /*
As JSON, by vendor: the one name of a device plugin for GPUs and partitions alike. Kerf serves it only once it has such
GPUs, which the chart cannot know, so no webhook for it fails closed, and no policy here refuses a pod that could run.
*/}}
{{- define "kerf.singleNames" -}}
{{- $served := and .Values.dra.enabled (.Values.vendorNames).enabled (include "kerf.shipsAmd" .) }}
{{- empty $served | ternary dict (dict "amd" "amd.com/gpu") | toJson }}
{{- end }}

{{- /* Not empty if Kerf may serve any vendor's. */}}
{{- define "kerf.vendorNames" -}}
{{- if or (include "kerf.nvidiaNames" .) (include "kerf.singleNames" . | fromJson) }}true{{ end }}
{{- end }}

{{- /* CEL: whether `name` is one of NVIDIA's. */}}
{{- define "kerf.isNvidiaName" -}}
(name in ['nvidia.com/gpu', 'nvidia.com/gpu.shared'] || name.startsWith('nvidia.com/mig-'))
{{- end }}

{{- /* CEL: whether `name` is any vendor's. */}}
{{- define "kerf.isVendorName" -}}
{{- $tests := list }}
{{- if include "kerf.nvidiaNames" . }}{{ $tests = append $tests (include "kerf.isNvidiaName" .) }}{{ end }}
{{- range include "kerf.singleNames" . | fromJson }}{{ $tests = append $tests (printf "name == '%s'" .) }}{{ end -}}
({{ join " || " $tests | default "false" }})
{{- end }}

{{- /* CEL: whether `name` is one of HAMi's, which give the size of each GPU. */}}
{{- define "kerf.isHamiName" -}}
name in ['nvidia.com/gpumem', 'nvidia.com/gpumem-percentage', 'nvidia.com/gpucores', 'nvidia.com/priority']
{{- end }}

{{- /*
Narrows a webhook to the pods that ask by a `name` that passes this test in CEL, or by HAMi's. Charts and LimitRanges give a
limit of zero to pods that want no GPU, and those must not wait for Kerf. Beside one of Kerf's claims, a zero may stand
where the real limit stood.
*/}}
{{- define "kerf.asksBy" -}}
matchConditions:
  - name: asks-by-a-vendors-name
    expression: >-
      (object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(c,
        c.?resources.?limits.orValue({}).exists(name, ({{ . }} || {{ include "kerf.isHamiName" . }}) &&
          (c.resources.limits[name] != '0' ||
            object.spec.?resourceClaims.orValue([]).exists(r, r.?resourceClaimTemplateName.orValue('').startsWith('kerf.')))))
{{- end }}

{{- define "kerf.asksByVendorName" -}}
{{ include "kerf.asksBy" (include "kerf.isVendorName" .) }}
{{- end }}

{{- if and (include "kerf.vendorNames" .) (include "kerf.countsOverflow" .) }}
# The scheduler makes a claim of these limits in memory, where kerf-claim-counts cannot see it, and panics if their sum
# overflows. The API server checks this itself, since pods with these names do not wait for Kerf.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-vendor-counts") | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  validations:
    - message: a limit on a vendor's name, such as nvidia.com/gpu, may be at most 32767
      expression: >-
        (object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).all(c,
          dyn(c).?resources.?limits.orValue({}).all(name, !{{ include "kerf.isVendorName" . }} ||
            !quantity(string(dyn(c).resources.limits[name])).isGreaterThan(quantity('32767'))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-vendor-counts") | nindent 2 }}
spec:
  policyName: kerf-vendor-counts
  validationActions: [Deny]
{{- end }}
