# The controller writes here which vendors had GPUs before this existed. It is there in either mode, so that its age lasts.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kerf.metadata" (list $ "kerf-earlier-vendors") | nindent 2 }}
{{- if eq (include "kerf.defaultClassMaker" .) "chart" }}
---
apiVersion: gpu.deckhouse.io/v1alpha1
kind: GPUClass
metadata:
  {{- include "kerf.clusterMetadata" (list $ "gpu") | nindent 2 }}
spec:
  offers: {{ toJson .Values.defaultClass.offers }}
  {{- with .Values.defaultClass.memoryCap }}
  memoryCap: {{ . }}
  {{- end }}
  {{- if (.Values.defaultClass.mps).acrossNamespaces }}
  mps: {acrossNamespaces: true}
  {{- end }}
{{- end }}
