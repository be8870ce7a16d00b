{{- /* Apart from the values, so that none of it reaches an adapter of yours that has the same name. */}}
{{- define "kerf.amdAdapter" }}
command: [/opt/java/bin/java, "@/opt/kerf/amd.args"]
# The kernel shows a GPU's topology only to whoever may open its render node.
privileged: true
# The Instinct models: those that are known, some of which have a Radeon's class, and any later accelerator.
pciDeviceIDs: ["738c", "738e", "7408", "740c", "740f", "7410", "74a0", "74a1", "74a2", "74a5", "74a8", "74a9", "74b5", "74b6", "74b9", "74bc", "74bd", "75a0", "75a3", "75b0", "75b3"]
pciClasses: ["1200"]
rivalResources: [amd.com/]
rivalDrivers: [gpu.amd.com]
rivalImages: [rocm/k8s-device-plugin, rocm/k8s-gpu-dra-driver]
layouts: {label: gpu.deckhouse.io/amd-compute-partition}
nodeLabels: {domains: [amd.com, beta.amd.com]}
resources:
  requests: {cpu: 10m, memory: 96Mi}
  limits: {memory: 384Mi}
{{- end -}}

{{- /* The enabled adapters as JSON. Kerf's own container for NVIDIA has the parts that it has inside kerf-node. */}}
{{- define "kerf.adapters" }}
{{- $adapters := dict }}
{{- $ownsAmd := false }}
{{- range $name, $adapter := .Values.adapters }}
{{- if and $adapter (dig "enabled" true $adapter) (eq $adapter.pciVendorID "1002") (ne $name "amd") }}
{{- $ownsAmd = true }}
{{- end }}
{{- end }}
{{- range $name, $adapter := .Values.adapters }}
{{- if and $adapter (dig "enabled" true $adapter) }}
{{- $own := dict }}
{{- if and (eq $name "nvidia") (not $adapter.image) }}
{{- $plugin := dict "configLabel" "nvidia.com/device-plugin.config" "rivalSockets" (list "nvidia-gpu" "nvidia-mig-" "nvidiaGPU") }}
{{- $own = dict "layouts" (dict "label" "nvidia.com/mig.config") "devicePlugin" $plugin }}
{{- end }}
{{- $shipped := and (eq $name "amd") (not $adapter.image) }}
{{- if $shipped }}
{{- $own = include "kerf.amdAdapter" . | fromYaml }}
{{- end }}
{{- if not (and $shipped $ownsAmd) }}
{{- $_ := set $adapters $name (mergeOverwrite $own (deepCopy $adapter)) }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $adapters }}
{{- end -}}

{{- /* Not empty if AMD's GPUs are served by Kerf's own adapter. */}}
{{- define "kerf.shipsAmd" }}
{{- with (include "kerf.adapters" . | fromJson).amd }}{{ if not .image }}true{{ end }}{{ end }}
{{- end -}}

{{- /* Takes the root, a part of the contract and one of its fields. Empty if no adapter has that part. */}}
{{- define "kerf.adapterField" }}
{{- $part := index . 1 }}
{{- $field := index . 2 }}
{{- range include "kerf.adapters" (first .) | fromJson }}
{{- dig $part $field "" . }}
{{- end }}
{{- end -}}

{{- /* The one layouts.label that is not in Kerf's domain, or nothing. */}}
{{- define "kerf.primaryLayoutLabel" }}
{{- range include "kerf.adapters" . | fromJson }}
{{- if and .layouts (not (hasPrefix "gpu.deckhouse.io/" .layouts.label)) }}
{{- .layouts.label }}
{{- end }}
{{- end }}
{{- end -}}

{{- /* The other adapters' layouts.label as JSON, by the adapter's name. */}}
{{- define "kerf.otherLayoutLabels" }}
{{- $labels := dict }}
{{- range $name, $adapter := include "kerf.adapters" . | fromJson }}
{{- $label := dig "layouts" "label" "" $adapter }}
{{- if hasPrefix "gpu.deckhouse.io/" $label }}
{{- if not (hasPrefix (printf "gpu.deckhouse.io/%s-" $name) $label) }}
{{- fail (printf "adapters.%s.layouts.label must begin with gpu.deckhouse.io/%s-, or be in the vendor's own domain" $name $name) }}
{{- end }}
{{- $_ := set $labels $name $label }}
{{- end }}
{{- end }}
{{- toJson $labels }}
{{- end -}}

{{- define "kerf.vendors" }}
{{- $names := dict }}
{{- $owners := dict }}
{{- range $name, $entry := include "kerf.adapters" . | fromJson }}
{{- $adapter := get $.Values.adapters $name }}
{{- $id := lower $adapter.pciVendorID }}
{{- if hasKey $names $id }}
{{- fail (printf "adapters.%s and adapters.%s both have the pciVendorID %s" (get $names $id) $name $id) }}
{{- end }}
{{- $_ := set $names $id $name }}
{{- if and $adapter.builtIn (or (ne $name "nvidia") $adapter.image $adapter.driverRoot $adapter.rivalResources $adapter.rivalDrivers $adapter.rivalImages $adapter.pauseMarks $adapter.layouts $adapter.devicePlugin $adapter.containerRuntime $adapter.nodeLabels $adapter.pciDeviceIDs $adapter.pciClasses) }}
{{- fail (printf "adapters.%s.builtIn must be false: only nvidia is built in, and only without an image, driverRoot, rivals, pauseMarks, layouts, devicePlugin, containerRuntime, nodeLabels, pciDeviceIDs or pciClasses of its own" $name) }}
{{- end }}
{{- if and (ne $name "nvidia") (or $adapter.ignoredXids $adapter.fatalXids) }}
{{- fail (printf "adapters.%s cannot have ignoredXids or fatalXids: only nvidia has XIDs" $name) }}
{{- end }}
{{- if and $entry.nodeLabels $entry.devicePlugin }}
{{- fail (printf "adapters.%s cannot have nodeLabels: its devicePlugin has the vendor's labels already" $name) }}
{{- end }}
{{- $parts := pick $entry "layouts" "devicePlugin" "containerRuntime" }}
{{- range $part := keys $parts | concat (eq $id "10de" | ternary (list "containerRuntime") list) | uniq | sortAlpha }}
{{- if and (eq $part "layouts") (hasPrefix "gpu.deckhouse.io/" $entry.layouts.label) }}
{{- continue }}
{{- end }}
{{- if and (hasKey $owners $part) (eq $part "layouts") }}
{{- fail (printf "only one adapter may have a layouts.label outside gpu.deckhouse.io, but adapters.%s and adapters.%s do; give one a label such as gpu.deckhouse.io/NAME-layout" (get $owners $part) $name) }}
{{- else if hasKey $owners $part }}
{{- fail (printf "only one adapter may have %s, but adapters.%s and adapters.%s do; disable one, or remove its %s" $part (get $owners $part) $name $part) }}
{{- end }}
{{- $_ := set $owners $part $name }}
{{- end }}
{{- if $entry.nodeLabels }}
{{- $_ := set $parts "nodeLabels" true }}
{{- end }}
{{- /* The first release's kerf-node may start again during an upgrade. It reads only the plain keys, and only these fields. */}}
{{- $plain := pick $entry "builtIn" "rivalResources" "rivalDrivers" "pauseMarks" | merge (dict "name" $name) }}
{{- $more := pick $entry "pciDeviceIDs" "pciClasses" "rivalImages" | merge ($adapter.builtIn | default false | ternary dict $parts) }}
{{- if not (or $entry.pciDeviceIDs $entry.pciClasses) }}
{{ quote $id }}: |
  {{- toYaml $plain | nindent 2 }}
{{- end }}
{{- if $more }}
".{{ $id }}": |
  {{- merge $more $plain | toYaml | nindent 2 }}
{{- end }}
{{- end }}
{{- if not $names }}
{{- fail "no entry of adapters is enabled, so no GPU could be served" }}
{{- end }}
{{- end -}}

{{- /* For whichever container runs NVIDIA's adapter. */}}
{{- define "kerf.xidVariables" }}
{{- $ignored := (.Values.adapters.nvidia).ignoredXids | default list | toStrings }}
{{- $fatal := (.Values.adapters.nvidia).fatalXids | default list | toStrings }}
{{- range $fatal }}
{{- if has . $ignored }}
{{- fail (printf "XID %s is in both adapters.nvidia.ignoredXids and adapters.nvidia.fatalXids" .) }}
{{- end }}
{{- end -}}
- {name: KERF_IGNORED_XIDS, value: {{ join "," $ignored | quote }}}
- {name: KERF_FATAL_XIDS, value: {{ join "," $fatal | quote }}}
{{- end -}}

apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kerf.metadata" (list $ "gpu-supported-vendors") | nindent 2 }}
data:
  {{- include "kerf.vendors" . | trim | nindent 2 }}

{{- range $vendor, $adapter := include "kerf.adapters" . | fromJson }}
{{- if not $adapter.builtIn }}
{{- if not (or $adapter.image $adapter.command) }}
{{- fail (printf "adapters.%s needs an image, or a command to run in Kerf's" $vendor) }}
{{- end }}
{{- $name := printf "kerf-adapter-%s" $vendor }}
{{- $node := $.Values.node }}
{{- $label := printf "vendor.gpu.deckhouse.io/%s" $vendor }}
{{- $placement := set (deepCopy $node) "nodeSelector" (merge (dict $label "true") ($node.nodeSelector | default dict)) }}
{{- $sockets := printf "/run/kerf/adapters/%s" $vendor }}
{{- $nvidia := eq $vendor "nvidia" }}
{{- /* Outside kerf-node, the built-in adapter still has to reach kerf-mps. */}}
{{- $mps := and $nvidia $.Values.mps.enabled $.Values.mps.directory }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "kerf.metadata" (list $ $name) | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ $name }}
        app.kubernetes.io/component: adapter
        {{- include "kerf.labels" $ | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      {{- if dig "hostPID" (and $nvidia $.Values.metrics.enabled) $adapter }}
      hostPID: true
      {{- end }}
      enableServiceLinks: false
      {{- include "kerf.placement" (list $ $placement) | nindent 6 }}
      containers:
        - name: adapter
          {{- if $adapter.image }}
          image: {{ quote $adapter.image }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          {{- else }}
          {{- include "kerf.image" $ | nindent 10 }}
          {{- end }}
          {{- with pick $adapter "command" "args" "resources" "livenessProbe" }}
          {{- toYaml . | nindent 10 }}
          {{- end }}
          env:
            - {name: KERF_SOCKET, value: {{ $sockets }}/adapter.sock}
            - {name: KERF_HOST_ROOT, value: /host}
            - {name: KERF_DRIVER_ROOT, value: {{ $adapter.driverRoot | default $node.driverRoot | quote }}}
            - {name: KERF_PROC_ROOT, value: {{ quote $node.procRoot }}}
            - {name: KERF_SYS_ROOT, value: {{ quote $node.sysRoot }}}
            {{- if $mps }}
            - {name: KERF_MPS_DIR, value: {{ quote $mps }}}
            {{- end }}
            {{- if $nvidia }}
            {{- include "kerf.xidVariables" $ | nindent 12 }}
            {{- end }}
            {{- if and (eq $vendor "amd") (include "kerf.shipsAmd" $) $.Values.dra.enabled }}
            # The container waits for this key. Until it is there, a controller may lead whose class gpu spans all vendors.
            - name: KERF_EARLIER_VENDORS
              valueFrom: {configMapKeyRef: {name: kerf-earlier-vendors, key: vendors}}
            {{- end }}
            {{- range $adapter.env }}
            - {{ toJson . }}
            {{- end }}
          # Root owns the socket's folder, so that no other user of the host can serve or call an adapter.
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            {{- if $adapter.privileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
            {{- end }}
          volumeMounts:
            - {name: socket, mountPath: {{ $sockets }}}
            - {name: host, mountPath: /host, mountPropagation: HostToContainer, readOnly: {{ not $adapter.privileged }}}
            - {name: tmp, mountPath: /tmp}
            {{- if $nvidia }}
            - {name: persistenced, mountPath: /var/run/nvidia-persistenced}
            - {name: fabricmanager, mountPath: /var/run/nvidia-fabricmanager}
            {{- end }}
            {{- if $mps }}
            - {name: mps, mountPath: {{ quote $mps }}, mountPropagation: Bidirectional}
            {{- end }}
      volumes:
        - name: socket
          hostPath: {path: {{ $sockets }}, type: DirectoryOrCreate}
        - name: host
          hostPath: {path: /}
        - name: tmp
          emptyDir: {}
        {{- if $nvidia }}
        - {name: persistenced, emptyDir: {}}
        - {name: fabricmanager, emptyDir: {}}
        {{- end }}
        {{- if $mps }}
        - name: mps
          hostPath: {path: {{ quote $mps }}, type: DirectoryOrCreate}
        {{- end }}
{{- end }}
{{- end }}
