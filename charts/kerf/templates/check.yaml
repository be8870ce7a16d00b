{{- if include "kerf.runsHooks" . }}
apiVersion: v1
kind: Pod
metadata:
  {{- include "kerf.metadata" (list $ "kerf-check") | nindent 2 }}
  {{- include "kerf.hook" "test" | replace "log-policy: hook-failed" "log-policy: hook-succeeded,hook-failed" | nindent 2 }}
    helm.sh/hook-weight: "1"
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 1800
  serviceAccountName: kerf-check
  {{- $placement := set (deepCopy .Values.controller) "priorityClassName" "kerf-check" }}
  {{- /* The node to check may be cordoned, and the only one. */}}
  {{- $cordoned := dict "key" "node.kubernetes.io/unschedulable" "operator" "Exists" }}
  {{- $_ := set $placement "tolerations" (append ($placement.tolerations | default list) $cordoned) }}
  {{- include "kerf.placement" (list . $placement) | nindent 2 }}
  containers:
    - name: check
      {{- include "kerf.image" . | nindent 6 }}
      command: [/opt/java/bin/java, "@/opt/kerf/check.args"]
      args:
        - --pod=kerf-check
        - --dra={{ .Values.dra.enabled }}
        - --node=$(NODE)
        - --allow-changes=$(ALLOW_CHANGES)
      # The script `check` sets these.
      env:
        - {name: NODE, value: ""}
        - {name: ALLOW_CHANGES, value: "false"}
      resources: {{ toJson .Values.controller.resources }}
      {{- include "kerf.unprivileged" . | nindent 6 }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
  volumes:
    - name: tmp
      emptyDir: {}
{{- end }}
