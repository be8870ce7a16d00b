{{- $metrics := .Values.metrics }}
{{- $has := .Capabilities.APIVersions }}
{{- if $metrics.enabled }}
{{- if and $metrics.podMonitors.enabled ($has.Has "monitoring.coreos.com/v1/PodMonitor") }}
{{- range $program := list "kerf-node" "kerf-controller" }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ include "kerf.metadata" (list $ $program) | fromYaml | merge (dict "labels" (deepCopy $metrics.labels)) | toJson }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $program }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ $metrics.podMonitors.interval }}
      honorLabels: true
      {{- if eq $program "kerf-node" }}
      relabelings:
        # These name the workload. A free GPU must not seem to be held by kerf-node itself.
        - {action: labeldrop, regex: namespace|pod|container}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
      metricRelabelings: {{ toJson $metrics.podMonitors.metricRelabelings }}
      {{- end }}
{{- end }}
{{- end }}

{{- if and $metrics.alerts.enabled ($has.Has "monitoring.coreos.com/v1/PrometheusRule") }}
{{- $groups := list }}
{{- range (.Files.Get "rules/alerts.yaml" | fromYaml).groups }}
  {{- $rules := list }}
  {{- range .rules }}
    {{- if not (has .alert $metrics.alerts.disabled) }}{{ $rules = append $rules . }}{{ end }}
  {{- end }}
  {{- if $rules }}{{ $groups = append $groups (set . "rules" $rules) }}{{ end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ include "kerf.metadata" (list $ "kerf") | fromYaml | merge (dict "labels" (deepCopy $metrics.labels)) | toJson }}
spec:
  {{- toYaml (dict "groups" $groups) | nindent 2 }}
{{- end }}

{{- with $metrics.dashboards }}
{{- if .enabled }}
{{- $own := dict "labels" .labels "annotations" .annotations "namespace" .namespace | deepCopy }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ include "kerf.metadata" (list $ "kerf-dashboards") | fromYaml | merge $own | toJson }}
data:
  {{- range $path, $_ := $.Files.Glob "dashboards/*.json" }}
  kerf-{{ base $path }}: {{ $.Files.Get $path | toJson }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
