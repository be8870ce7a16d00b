{{- if .Values.mps.enabled }}
{{- $placement := deepCopy .Values.node }}
{{- $_ := set $placement "nodeSelector" (merge (dict "vendor.gpu.deckhouse.io/nvidia" "true") (.Values.node.nodeSelector | default dict)) }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "kerf.metadata" (list $ "kerf-mps") | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kerf-mps
  # The MPS servers end with this pod, and their clients' work with them. So kerf-node deletes an old pod when it is idle.
  updateStrategy:
    type: OnDelete
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kerf-mps
        {{- include "kerf.labels" . | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A daemon tells its clients apart by process id, so it has to see those of other pods.
      hostPID: true
      {{- include "kerf.placement" (list $ $placement) | nindent 6 }}
      containers:
        - name: mps
          {{- include "kerf.image" . | nindent 10 }}
          command: [/opt/java/bin/java, "@/opt/kerf/mps.args"]
          args: [{{ .Values.mps.directory | quote }}]
          resources: {{ toJson .Values.mps.resources }}
          # The servers need the GPUs' device nodes, and each daemon gets a mount namespace for its /dev/shm.
          securityContext:
            privileged: true
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: host, mountPath: /host, mountPropagation: HostToContainer}
            - {name: mps, mountPath: {{ .Values.mps.directory | quote }}, mountPropagation: HostToContainer}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: host
          hostPath: {path: /}
        - name: mps
          hostPath: {path: {{ .Values.mps.directory | quote }}, type: DirectoryOrCreate}
        - name: tmp
          emptyDir: {}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kerf.metadata" (list $ "kerf-node-mps") | nindent 2 }}
rules:
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "kerf.metadata" (list $ "kerf-node-mps") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kerf-node-mps}
subjects:
  - {kind: ServiceAccount, name: kerf-node, namespace: {{ quote .Release.Namespace }}}
{{- end }}
