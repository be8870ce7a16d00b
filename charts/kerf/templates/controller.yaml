{{- $controller := .Values.controller }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kerf.metadata" (list $ "kerf-controller") | nindent 2 }}
spec:
  replicas: {{ $controller.replicas }}
  # All new replicas start at once, and an old one stops only when a new one is ready.
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: kerf-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kerf-controller
        {{- include "kerf.labels" . | nindent 8 }}
    spec:
      serviceAccountName: kerf-controller
      {{- include "kerf.placement" (list $ $controller) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kerf-controller
      containers:
        - name: controller
          {{- include "kerf.image" . | nindent 10 }}
          command: [/opt/java/bin/java, "@/opt/kerf/controller.args"]
          args:
            - --namespace={{ .Release.Namespace }}
            - --pod-name=$(POD_NAME)
            - --dra={{ .Values.dra.enabled }}
            {{- if include "kerf.visibility" . }}
            - --visibility
            {{- if not .Values.dra.enabled }}
            - --plugin-resource-prefix={{ include "kerf.adapterField" (list $ "devicePlugin" "configLabel") | default "nvidia.com" | splitList "/" | first }}/
            {{- end }}
            {{- end }}
            {{- with include "kerf.suppliedSecret" . }}
            - --certificate-secret={{ . }}
            {{- end }}
            {{- if eq (include "kerf.defaultClassMaker" .) "controller" }}
            - --default-class={{ join "," .Values.defaultClass.offers }}
            {{- with .Values.defaultClass.memoryCap }}
            - --default-class-memory-cap={{ . }}
            {{- end }}
            {{- if (.Values.defaultClass.mps).acrossNamespaces }}
            - --default-class-mps-across-namespaces
            {{- end }}
            {{- end }}
            {{- with $controller.maxPartitionableNodes }}
            - --max-partitionable-nodes={{ int . }}
            {{- end }}
            {{- if not (dig "enabled" true (.Values.packing | default dict)) }}
            - --packing=false
            {{- end }}
            {{- /* Under --reuse-values these may be missing, and then the program's defaults hold. */}}
            {{- $holds := .Values.holds | default dict }}
            {{- range $key, $flag := dict "preemption" "preemption" "starvation" "starvation-holds" "defragmenting" "defragmenting" }}
            - --{{ $flag }}={{ dig $key "enabled" true $holds }}
            {{- end }}
            {{- if $holds.dryRun }}
            - --holds-dry-run
            {{- end }}
            {{- with ($holds.starvation).wait }}
            - --starvation-wait=PT{{ upper . }}
            {{- end }}
            {{- with ($holds.starvation).deadline }}
            - --starvation-deadline=PT{{ upper . }}
            {{- end }}
            {{- with ($holds.starvation).maxGPUs }}
            - --max-held-gpus={{ int . }}
            {{- end }}
            {{- with ($holds.starvation).maxGPUsPerNamespace }}
            - --max-held-gpus-per-namespace={{ int . }}
            {{- end }}
            {{- with ($holds.defragmenting).maxMovesPerHour }}
            - --max-moves-per-hour={{ int . }}
            {{- end }}
            {{- with .Values.podTolerations }}
            - {{ printf "--pod-tolerations=%s" (toJson .) | quote }}
            {{- end }}
            {{- if .Values.dra.enabled }}
            - --adapters={{ include "kerf.adapters" . | fromJson | keys | sortAlpha | join "," }}
            - --default-vendors={{ .Values.defaultVendors | default (list "nvidia") | join "," }}
            {{- if not .Values.defaultVendors }}
            - --keep-earlier-vendors
            {{- end }}
            {{- if include "kerf.shipsAmd" . }}
            - --new-vendors=amd
            {{- end }}
            {{- if .Values.defaultClass.enabled }}
            - --vendor-classes
            {{- end }}
            {{- if (.Values.kueue).countsSidecars }}
            - --kueue-counts-sidecars
            {{- end }}
            {{- end }}
            {{- range $vendor, $name := include "kerf.singleNames" . | fromJson }}
            - --vendor-resource={{ $vendor }}={{ $name }}
            {{- end }}
            {{- if include "kerf.nvidiaNames" . }}
            - --vendor=nvidia
            - --vendor-card=nvidia.com/gpu
            - --vendor-partition-prefix=nvidia.com/mig-
            - --vendor-class={{ .Values.vendorNames.gpuClass | default "gpu" }}
            {{- if .Values.vendorNames.deviceClasses }}
            - --nvidia-device-classes
            {{- end }}
            - --vendor-replicas={{ .Values.vendorNames.replicas | default 4 }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: LOG_LEVEL
              value: {{ .Values.logLevel }}
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 9400}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            # A kubelet that has just started puts off the first probe by up to a period.
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 15
          # Keeps answering until every API server has seen this replica leave the Service.
          lifecycle:
            preStop:
              sleep: {seconds: 2}
          resources: {{ toJson $controller.resources }}
          {{- include "kerf.unprivileged" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kerf.metadata" (list $ "kerf-controller") | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kerf-controller
