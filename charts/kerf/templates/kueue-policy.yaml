{{- /* CEL: what the container `c` takes by DRA, as resource names, or as class names where it has Kerf's claims instead. */}}
{{- define "kerf.takenByContainer" -}}
c.?resources.?limits.orValue({}).filter(name, c.resources.limits[name] != '0' &&
  (name.startsWith('gpu.deckhouse.io/'){{ if include "kerf.nvidiaNames" . }} || {{ include "kerf.isNvidiaName" . }}{{ end }})) +
object.spec.?resourceClaims.orValue([])
  .filter(claim, c.?resources.?claims.orValue([]).exists(own, own.name == claim.name))
  .map(claim, claim.?resourceClaimTemplateName.orValue(''))
  .filter(name, name.startsWith('kerf.') && !name.matches('-percent(-on-|$)|-with-[0-9]+mi[^.]*$'))
  .map(name, name.substring(0, name.lastIndexOf('.')))
{{- end }}

{{- $kueue := .Values.kueue | default dict }}
{{- if .Values.dra.enabled }}
# Kueue charges a Job for the limits in its template, but a pod that it queues by itself for what is left after Kerf has
# swapped them for claims. Whether it counts those depends on its version and settings, which Kerf cannot see.
# A policy runs after every mutating webhook, so Kueue's gate is there however the pod came by its queue.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-kueue-quotas") | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  matchConditions:
    - name: queued-by-itself
      # A LeaderWorkerSet's pods have the gate too, but it is charged as a Job is.
      expression: >-
        object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'kueue.x-k8s.io/admission') &&
        !object.metadata.?annotations[?'kueue.x-k8s.io/pod-suspending-parent'].orValue('').endsWith('/leaderworkerset')
  variables:
    - name: swapped
      expression: >-
        object.spec.?resourceClaims.orValue([]).map(claim, claim.?resourceClaimTemplateName.orValue(''))
          .filter(name, name.startsWith('kerf.'))
  validations:
    - expression: "!variables.swapped.exists(name, name.matches('(-with-[0-9]+mi|-in-[0-9])[^.]*$'))"
      reason: Forbidden
      message: >-
        Kueue cannot count the claim of a pod that asks by memory, unless it reads the limit in a Job's template; use a
        Job, or ask for a whole GPU or a MIG profile
    {{- if not $kueue.countsClaims }}
    - expression: size(variables.swapped) == 0
      reason: Forbidden
      messageExpression: >-
        'this pod needs the claim template ' + variables.swapped[0] + ', which Kueue may not count against its quota;
        use a Job, or have an administrator add the class to deviceClassMappings of Kueue 0.18 or later and set
        kueue.countsClaims=true in the values of Kerf'
    {{- end }}
    {{- if not $kueue.countsPercents }}
    - expression: "!variables.swapped.exists(name, name.matches('-percent[.][0-9]+-percent(-on-|$)'))"
      reason: Forbidden
      message: >-
        Kueue may count this pod's share as 1, whatever its percent; use a Job or a class with a fixed share, or have an
        administrator give the class a capacity source in Kueue's deviceClassMappings and set kueue.countsPercents=true
        in the values of Kerf
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-kueue-quotas") | nindent 2 }}
spec:
  policyName: kerf-kueue-quotas
  validationActions: [Deny]
{{- end }}
{{- if and .Values.dra.enabled (not $kueue.countsSidecars) }}
---
# For a name that DRA serves, Kueue 0.19 takes a sidecar for an init container, and charges the larger limit for the sum.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-kueue-sidecars") | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  matchConditions:
    - name: queued
      # Kueue gives this label to the pods of a Job that it has admitted.
      expression: >-
        object.spec.?schedulingGates.orValue([]).exists(gate, gate.name == 'kueue.x-k8s.io/admission') ||
        object.metadata.?labels[?'kueue.x-k8s.io/podset'].hasValue()
  variables:
    - name: bySidecars
      expression: >-
        object.spec.?initContainers.orValue([]).filter(c, c.?restartPolicy.orValue('') == 'Always').map(c,
          {{- include "kerf.takenByContainer" . | nindent 10 }})
    - name: byContainers
      expression: >-
        object.spec.containers.map(c,
          {{- include "kerf.takenByContainer" . | nindent 10 }})
  validations:
    - expression: >-
        variables.bySidecars.all(names, names.all(name,
          (variables.bySidecars + variables.byContainers).exists_one(taken, name in taken)))
      reason: Forbidden
      message: >-
        Kueue may not count the devices of this pod's sidecar; make it an ordinary container, or have an administrator turn
        off Kueue's feature gate KueueDRAIntegrationExtendedResource and set kueue.countsSidecars=true in the values of Kerf
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-kueue-sidecars") | nindent 2 }}
spec:
  policyName: kerf-kueue-sidecars
  validationActions: [Deny]
{{- end }}
