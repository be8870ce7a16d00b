{{- /* Narrows a webhook to the pods that have a resource whose `name` passes this test in CEL. */}}
{{- define "kerf.namesAResource" -}}
matchConditions:
  - name: names-a-resource
    expression: >-
      (object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(c,
        c.?resources.?limits.orValue({}).exists(name, {{ . }}) ||
        c.?resources.?requests.orValue({}).exists(name, {{ . }}))
{{- end }}

{{- /* The webhook for the vendor's names where a namespace has not opted in: (list $ NAME). */}}
{{- define "kerf.vendorPodsWebhook" -}}
- name: {{ last . }}.gpu.deckhouse.io
  {{- include "kerf.webhook" (list (first .) "/vendor-pods") | nindent 2 }}
  failurePolicy: Ignore
  timeoutSeconds: 3
  sideEffects: NoneOnDryRun
  reinvocationPolicy: IfNeeded
  namespaceSelector:
    matchExpressions: [{key: gpu.deckhouse.io/vendor-names, operator: NotIn, values: ["true"]}]
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  {{- include "kerf.asksByVendorName" (first .) | nindent 2 }}
{{- end }}

{{- if or .Values.dra.enabled (include "kerf.visibility" .) }}
apiVersion: v1
kind: Service
metadata:
  {{- include "kerf.metadata" (list $ "kerf-webhook") | nindent 2 }}
spec:
  selector:
    app.kubernetes.io/name: kerf-controller
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
# The controller fills this with a certificate, and renews it, unless one is supplied.
apiVersion: v1
kind: Secret
metadata:
  {{- include "kerf.metadata" (list $ "kerf-webhook") | nindent 2 }}
{{- end }}
{{- if .Values.dra.enabled }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "kerf.webhookMetadata" (list $ "kerf-webhook") | nindent 2 }}
webhooks:
  {{- if include "kerf.nvidiaNames" . }}
  # This comes first, so that a pod with both kinds of name is judged as a whole. late-vendor-names sees the other vendors'.
  - name: vendor-names.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/opted-in-pods") | nindent 4 }}
    failurePolicy: Fail
    timeoutSeconds: 10
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    namespaceSelector:
      matchLabels: {gpu.deckhouse.io/vendor-names: "true"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    {{- include "kerf.asksBy" (include "kerf.isNvidiaName" .) | nindent 4 }}
  {{- end }}
  {{- if include "kerf.vendorNames" . }}
  # These pods may be meant for the vendor's own plugin, so it fails open. The policy kerf-vendor-pods stands behind it.
  {{- include "kerf.vendorPodsWebhook" (list $ "vendor-pods") | nindent 2 }}
  {{- end }}
  # A pod that slipped past would wait for ever, so the first fails closed; it sees only pods that name Kerf's resources.
  # The second prefix reaches any driver's DeviceClass, so that one fails open.
  {{- range list (list "pods" "gpu.deckhouse.io/" "Fail" 10) (list "implicit-names" "deviceclass.resource.kubernetes.io/" "Ignore" 3) }}
  - name: {{ index . 0 }}.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/pods") | nindent 4 }}
    failurePolicy: {{ index . 2 }}
    timeoutSeconds: {{ index . 3 }}
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    {{- include "kerf.namesAResource" (printf "name.startsWith('%s')" (index . 1)) | nindent 4 }}
  {{- end }}
  # A manifest that is applied again lacks what the webhooks here did to its pod. Without this one the API server refuses it.
  - name: pod-updates.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/pod-updates") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}
    matchConditions:
      - name: may-have-been-changed-by-kerf
        expression: >-
          oldObject.spec.?resourceClaims.hasValue() ||
          (oldObject.spec.containers + oldObject.spec.?initContainers.orValue([])).exists(c,
            c.?resources.?limits.orValue({}).exists(name, name.startsWith('gpu.deckhouse.io/') || {{ include "kerf.isVendorName" . }}))
      - name: changes-the-spec
        expression: object.spec != oldObject.spec
  # Puts a claim for NVIDIA's DRA driver into Kerf's terms, before the two below judge it. The claim may be that driver's,
  # so it fails open. The policy kerf-nvidia-claims stands behind it.
  - name: nvidia-claims.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/nvidia-claims") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: None
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: has-a-new-spec
        expression: >-
          request.userInfo.username != 'system:kube-scheduler' && (oldObject == null ||
            (object.spec != oldObject.spec && {{ include "kerf.isTranslated" "oldObject" }}))
      - name: may-be-in-nvidias-terms
        expression: >-
          oldObject != null || {{ include "kerf.hasNvidiasConfig" . }}
          {{- if (.Values.vendorNames).deviceClasses }} ||
          {{ include "kerf.hasRequest" "r.deviceClassName in ['gpu.nvidia.com', 'mig.nvidia.com', 'vfio.gpu.nvidia.com']" }}
          {{- end }}
  # Any driver's claims pass through here, so it fails open. The quota kerf-gpu-claims holds without it, and the policy
  # kerf-quota-reviews refuses what that cannot count, unless this has labelled it.
  - name: claim-quotas.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/claim-quotas") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims], operations: [CREATE]}
  # Keeps an MPS share off the devices of other namespaces. The policy kerf-mps-tenants stands behind it.
  # It also keeps a claim for all devices off the nodes that hide some, with the policy kerf-all-devices.
  - name: claim-tenants.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/claim-tenants") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: has-a-new-spec
        expression: request.userInfo.username != 'system:kube-scheduler' && (oldObject == null || object.spec != oldObject.spec)
      - name: asks-for-a-percent-or-all
        expression: >-
          object.spec.?devices.?requests.orValue(null) != null && object.spec.devices.requests.exists(each,
            (has(each.exactly) ? [each.exactly] : each.?firstAvailable.orValue([])).exists(r,
              'sharePercent' in r.?capacity.?requests.orValue({}) || r.?allocationMode.orValue('') == 'All'))
  # Keeps the allocation of a device's first share waiting until the device is open, and then drops its binding condition,
  # at which the scheduler looks only every five seconds. Without it the condition stays, so it fails open.
  - name: first-shares.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/first-shares") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims/status], operations: [UPDATE]}
    matchConditions:
      - name: allocates-a-first-share
        expression: >-
          !oldObject.?status.?allocation.hasValue() && object.?status.?allocation.?devices.?results.orValue([]).exists(r,
            'gpu.deckhouse.io/ShareGranted' in r.?bindingConditions.orValue([]))
  {{- if .Values.podTolerations }}
  # It only adds tolerations, and sees other drivers' pods too, so it fails open.
  - name: claim-users.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/claim-users") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    matchConditions:
      - name: has-a-hand-written-claim
        expression: object.spec.?resourceClaims.orValue([]).exists(c, !c.?resourceClaimTemplateName.orValue('').startsWith('kerf.'))
  {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "kerf.webhookMetadata" (list $ "kerf-webhook") | nindent 2 }}
webhooks:
  # What this misses becomes a condition on the class. It must fail open: the chart installs a class with it.
  - name: gpuclasses.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/gpuclasses") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
    rules:
      - {apiGroups: [gpu.deckhouse.io], apiVersions: [v1alpha1], resources: [gpuclasses], operations: [CREATE, UPDATE]}
  {{- if include "kerf.vendorNames" . }}
  # These pods may be meant for the vendor's own plugin, and must not depend on Kerf.
  - name: vendor-names.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/native-pods") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 2
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    {{- include "kerf.asksByVendorName" . | nindent 4 }}
  {{- end }}
  # Checks the /dev/shm of a pod with all its sidecars, and holds the claims that it names to its quotas' scopes.
  # It sees other drivers' pods too.
  - name: pod-claims.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/pod-claims") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 3
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    matchConditions:
      - name: names-a-claim-or-may-have-a-share-beside-another-container
        expression: >-
          object.spec.?resourceClaims.orValue([]).exists(c, has(c.resourceClaimName) ||
            (size(object.spec.containers) + size(object.spec.?initContainers.orValue([])) > 1 &&
              [c.?resourceClaimTemplateName.orValue('')].all(name, !name.startsWith('kerf.') || name.matches('-percent(-on-|$)|-mps-memory[.]'))))
  # What this misses, the node refuses. Claims that the control plane makes were checked as pods or templates.
  - name: claims.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/claims") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 3
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims, resourceclaimtemplates], operations: [CREATE]}
    matchConditions:
      - name: written-by-hand
        expression: >-
          !(request.userInfo.username in [
            'system:kube-scheduler', 'system:kube-controller-manager',
            'system:serviceaccount:kube-system:resource-claim-controller',
            'system:serviceaccount:{{ .Release.Namespace }}:kerf-controller'])
  # Keeps the scheduler from deleting the claim of a pod that it has just bound.
  - name: bound-claims.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/bound-claims") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 3
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims], operations: [UPDATE, DELETE]}
    matchConditions:
      - name: the-schedulers-own
        expression: >-
          request.userInfo.username == 'system:kube-scheduler' &&
          oldObject.metadata.?annotations[?'resource.kubernetes.io/extended-resource-claim'].hasValue() &&
          oldObject.?status.?allocation.?devices.?results.orValue([]).exists(r, r.driver == 'gpu.deckhouse.io')
  # The label says that a controller has held the claim to its quotas. This makes it true, whoever wrote the label.
  - name: quota-reviews.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/claim-quotas") | nindent 4 }}
    failurePolicy: Fail
    objectSelector:
      matchExpressions: [{key: gpu.deckhouse.io/quota-review, operator: Exists}]
    sideEffects: None
    timeoutSeconds: 3
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims], operations: [CREATE]}
  # Charges a GPUQuota when the devices are known. The policy kerf-gpu-quotas refuses a claim under one that lacks the label.
  - name: allocations.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/allocations") | nindent 4 }}
    failurePolicy: Fail
    objectSelector:
      matchLabels: {gpu.deckhouse.io/quota-review: gpu-quota}
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], resources: [resourceclaims/status], operations: [UPDATE]}
    matchConditions:
      - name: allocates-kerfs-devices
        expression: '!oldObject.?status.?allocation.hasValue() && {{ include "kerf.holdsDevices" "object" }}'
  # It only warns.
  - name: gpuquotas.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/gpuquotas") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 3
    rules:
      - {apiGroups: [gpu.deckhouse.io], apiVersions: [v1alpha1], resources: [gpuquotas], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: names-a-class
        expression: object.?spec.?gpuClass.hasValue()
  # It only warns.
  - name: quotas.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/quotas") | nindent 4 }}
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 3
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [resourcequotas], operations: [CREATE, UPDATE]}
    matchConditions:
      - name: may-name-a-device
        expression: object.?spec.?hard.orValue({}).exists(key, key.contains('/') && !key.startsWith('count/'))
      - name: written-by-others
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:kerf-controller'
---
# Webhooks are called in the order of their configurations' names, and one that a pod did not match is not called again.
# This one sees the pod whose first limit another webhook has added. It fails open, so that it adds no way to fail.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "kerf.webhookMetadata" (list $ "zz-kerf-webhook") | nindent 2 }}
webhooks:
  {{- if include "kerf.vendorNames" . }}
  - name: late-vendor-names.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/opted-in-pods") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    namespaceSelector:
      matchLabels: {gpu.deckhouse.io/vendor-names: "true"}
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    {{- include "kerf.asksByVendorName" . | nindent 4 }}
  {{- include "kerf.vendorPodsWebhook" (list $ "late-vendor-pods") | nindent 2 }}
  {{- end }}
  - name: late-pods.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/pods") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 5
    sideEffects: NoneOnDryRun
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    {{- include "kerf.namesAResource" "name.startsWith('gpu.deckhouse.io/')" | nindent 4 }}
  # A pod without the gate is held to its GPUQuota all the same, so it fails open.
  - name: gpu-quota-gates.gpu.deckhouse.io
    {{- include "kerf.webhook" (list $ "/gpu-quota-gates") | nindent 4 }}
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
    matchConditions:
      - name: has-no-node
        expression: object.spec.?nodeName.orValue('') == ''
      - name: may-ask-for-a-device
        expression: >-
          object.spec.?resourceClaims.hasValue() ||
          (object.spec.?containers.orValue([]) + object.spec.?initContainers.orValue([])).exists(c,
            c.?resources.?limits.orValue({}).exists(name, c.resources.limits[name] != '0' &&
              (name.startsWith('gpu.deckhouse.io/') || name.startsWith('deviceclass.resource.kubernetes.io/')
                {{- if include "kerf.vendorNames" . }} || {{ include "kerf.isVendorName" . }}{{ end }})))
{{- end }}
