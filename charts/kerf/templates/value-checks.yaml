{{- /* Refuses the values that would do nothing beside the others. It renders no object. */}}
{{- $plugin := .Values.devicePlugin }}
{{- $offers := .Values.defaultClass.enabled | ternary .Values.defaultClass.offers list }}

{{- if .Values.dra.enabled }}
  {{- $instead := "In DRA mode, add MPS or TimeSlicing to defaultClass.offers and ask for a percent, as in gpu.deckhouse.io/gpu-mps-percent: 25; label nodes with nvidia.com/mig.config for a layout" }}
  {{- if $plugin.groups }}
    {{- fail (printf "devicePlugin.groups needs dra.enabled=false. %s. Then remove it: --set-json 'devicePlugin.groups=[]'" $instead) }}
  {{- end }}
  {{- if or $plugin.config.name $plugin.config.map $plugin.config.default }}
    {{- fail (printf "devicePlugin.config needs dra.enabled=false. %s. Then remove it: --reset-then-reuse-values --set devicePlugin.config.name=,devicePlugin.config.default=,devicePlugin.config.map=null" $instead) }}
  {{- end }}
  {{- if ne $plugin.migStrategy "single" }}
    {{- fail "devicePlugin.migStrategy needs dra.enabled=false. In DRA mode nvidia.com/gpu is always a whole GPU, and a MIG device is nvidia.com/mig-PROFILE. Put back the default: --set devicePlugin.migStrategy=single" }}
  {{- end }}
{{- else }}
  {{- with without $offers "Whole" "MIG" }}
    {{- fail (printf "%s in defaultClass.offers needs dra.enabled=true. In Device Plugin mode, share GPUs by devicePlugin.groups. Put back the default: --set 'defaultClass.offers={Whole,MIG}'" (join ", " .)) }}
  {{- end }}
  {{- if ne ((.Values.vendorNames).gpuClass | default "gpu") "gpu" }}
    {{- fail "vendorNames.gpuClass needs dra.enabled=true. In Device Plugin mode, keep GPUs from pods by node.excludeCards. Put back the default: --set vendorNames.gpuClass=gpu" }}
  {{- end }}
  {{- if .Values.defaultVendors }}
    {{- fail "defaultVendors needs dra.enabled=true. In Device Plugin mode there are no GPUClasses. Put back the default: --set-json 'defaultVendors=[]'" }}
  {{- end }}
  {{- if .Values.controller.maxPartitionableNodes }}
    {{- fail "controller.maxPartitionableNodes needs dra.enabled=true. In Device Plugin mode, GPUs are cut by layouts. Put back the default: --set controller.maxPartitionableNodes=0" }}
  {{- end }}
  {{- range .Values.podTolerations }}
    {{- if not (has .key (list "nvidia.com/gpu" "gpu.deckhouse.io/gpu" "sku")) }}
      {{- fail (printf "%s in podTolerations needs dra.enabled=true. In Device Plugin mode, write the toleration in the pods. Then remove it: --set-json 'podTolerations=[]'" .key) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- $adapters := include "kerf.adapters" . | fromJson }}
{{- range .Values.defaultVendors }}
  {{- if not (hasKey $adapters .) }}
    {{- fail (printf "defaultVendors names %s, which has no enabled adapter; there are: %s" . (keys $adapters | sortAlpha | join ", ")) }}
  {{- end }}
{{- end }}
{{- if and .Values.defaultClass.memoryCap .Values.defaultClass.enabled (not .Values.dra.enabled) }}
  {{- fail "defaultClass.memoryCap needs dra.enabled=true. In Device Plugin mode, set memoryCap in devicePlugin.groups" }}
{{- end }}
{{- if and .Values.dra.enabled .Values.defaultClass.enabled (.Values.defaultClass.mps).acrossNamespaces (not (has "MPS" $offers)) }}
  {{- fail "defaultClass.mps.acrossNamespaces needs MPS in defaultClass.offers" }}
{{- end }}
{{- if and $plugin.config.acrossNamespaces (not (or $plugin.config.name $plugin.config.map)) }}
  {{- fail "devicePlugin.config.acrossNamespaces names config files, and there are none. Write acrossNamespaces: true in a group of devicePlugin.groups or, in DRA mode, under spec.mps in a GPUClass. Then remove it: --set-json 'devicePlugin.config.acrossNamespaces=[]'" }}
{{- end }}
{{- if and (has "MPS" $offers) (not .Values.mps.enabled) }}
  {{- fail "MPS in defaultClass.offers needs mps.enabled=true; set that, or offer TimeSlicing instead" }}
{{- end }}
{{- range $plugin.groups }}
  {{- if and (eq .sharing "MPS") (not $.Values.mps.enabled) }}
    {{- fail (printf "the group %s of devicePlugin.groups shares by MPS, which needs mps.enabled=true; set that, or write sharing: TimeSlicing" .name) }}
  {{- end }}
  {{- if and .migLayout (not $.Values.layouts.enabled) }}
    {{- fail (printf "the group %s of devicePlugin.groups has a migLayout, which needs layouts.enabled=true; set that, or remove migLayout and label the nodes with nvidia.com/mig.config for NVIDIA's MIG manager" .name) }}
  {{- end }}
{{- end }}

{{- $holds := .Values.holds | default dict }}
{{- if and $holds.dryRun (not .Values.dra.enabled) }}
  {{- fail "holds.dryRun needs dra.enabled=true. In Device Plugin mode the scheduler itself preempts. Put back the default: --set holds.dryRun=false" }}
{{- end }}
{{- range $part, $defaults := dict "starvation" (dict "wait" "5m" "deadline" "30m" "maxGPUs" 0 "maxGPUsPerNamespace" 0) "defragmenting" (dict "maxMovesPerHour" 30) }}
  {{- range $key, $default := $defaults }}
    {{- if and (ne (dig $part $key $default $holds | toString) (toString $default)) (not (and $.Values.dra.enabled (dig $part "enabled" true $holds))) }}
      {{- fail (printf "holds.%s.%s needs dra.enabled=true and holds.%s.enabled=true. Put back the default: --set holds.%s.%s=%v" $part $key $part $part $key $default) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- $alerts := list }}
{{- range (.Files.Get "rules/alerts.yaml" | fromYaml).groups }}
  {{- range .rules }}{{ if .alert }}{{ $alerts = append $alerts .alert }}{{ end }}{{ end }}
{{- end }}
{{- range .Values.metrics.alerts.disabled }}
  {{- if not (has . $alerts) }}
    {{- fail (printf "metrics.alerts.disabled names no alert of Kerf's: %s; there are: %s" . (uniq $alerts | join ", ")) }}
  {{- end }}
{{- end }}

{{- /* Refuses a memory limit in which a program would be killed again and again: (list VALUE RESOURCES LEAST_MIB). */}}
{{- define "kerf.checkMemoryLimit" }}
  {{- with ((index . 1).limits).memory }}
    {{- $number := regexFind "^[+]?[0-9.]+([eE][+-]?[0-9]+)?" (toString .) }}
    {{- $units := dict "" 1 "m" 0.001 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
    {{- $unit := get $units (trimPrefix $number (toString .)) }}
    {{- /* Zero is no limit, and the API server refuses what is no quantity. */}}
    {{- $mebibytes := divf (mulf $number ($unit | default 0)) 1048576 }}
    {{- if and (gt $mebibytes 0.0) (lt $mebibytes (float64 (last $))) }}
      {{- fail (printf "%s.resources.limits.memory is %v, which is too little to run in; write %dMi or more" (first $) . (last $)) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- include "kerf.checkMemoryLimit" (list "node" .Values.node.resources 176) }}
{{- include "kerf.checkMemoryLimit" (list "controller" .Values.controller.resources 256) }}
{{- include "kerf.checkMemoryLimit" (list "mps" .Values.mps.resources 64) }}
{{- range $name, $adapter := .Values.adapters }}
  {{- if and $adapter (not $adapter.image) }}
    {{- include "kerf.checkMemoryLimit" (list (printf "adapters.%s" $name) $adapter.resources 96) }}
  {{- end }}
{{- end }}

{{- if and (.Values.vendorNames).deviceClasses (not (include "kerf.nvidiaNames" .)) }}
  {{- fail "vendorNames.deviceClasses needs dra.enabled=true, vendorNames.enabled=true and the adapter nvidia. Put back the default: --set vendorNames.deviceClasses=false" }}
{{- end }}
