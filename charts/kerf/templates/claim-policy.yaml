{{- /*
Not empty unless the scheduler is known to have the fix of kubernetes/kubernetes#141307. Offline, Helm assumes a version of
its own, and lists no kinds.
*/}}
{{- define "kerf.countsOverflow" -}}
{{- if not (and (.Capabilities.APIVersions.Has "resource.k8s.io/v1/ResourceClaim") (semverCompare ">=1.38.0-0" .Capabilities.KubeVersion.Version)) }}true{{ end }}
{{- end }}

{{- if and .Values.dra.enabled (include "kerf.countsOverflow" .) }}
# The scheduler adds up a claim's counts before it compares them with its limit of 32, and panics if the sum overflows.
# A larger count can never be met, for any driver. The API server checks this itself, whether or not Kerf is running.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-claim-counts") | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [resource.k8s.io]
        apiVersions: [v1]
        resources: [resourceclaims]
        operations: [CREATE]
  validations:
    - message: a claim is allocated at most 32 devices, so a request's count must be 1 to 32
      expression: >-
        dyn(object).spec.?devices.?requests.orValue(null) == null || object.spec.devices.requests.all(r,
          r.?exactly.?count.orValue(1) <= 32 && r.?firstAvailable.orValue([]).all(s, s.?count.orValue(1) <= 32))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-claim-counts") | nindent 2 }}
spec:
  policyName: kerf-claim-counts
  validationActions: [Deny]
{{- end }}
