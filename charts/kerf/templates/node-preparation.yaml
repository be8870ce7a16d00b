{{- /* Text as one word of bash. */}}
{{- define "kerf.shellWord" -}}
{{- /* YAML would take some of these for the end of a line, and so of the script. */}}
{{- if regexMatch `[\x00-\x08\x0b-\x1f\x7f-\x9f\x{2028}\x{2029}]` (toString .) }}
{{- fail (printf "node preparation cannot take %q, which has a control character" .) }}
{{- end -}}
'{{ toString . | replace "'" `'\''` | replace "\n" `'$'\n''` }}'
{{- end }}

{{- /* What the scripts in prepare/ are told. Each value has a default here too, for a release older than it. */}}
{{- define "kerf.preparationSettings" -}}
{{- $values := .Values.nodePreparation -}}
PATH=/opt/deckhouse/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin
state_dir=/var/lib/kerf/prepare
etc_dir=/etc
proc_root={{ include "kerf.shellWord" .Values.node.procRoot }}
sys_root={{ include "kerf.shellWord" .Values.node.sysRoot }}
cdi_dir={{ include "kerf.shellWord" (clean .Values.node.cdiDir) }}
pci_gpus=(
  {{- range include "kerf.adapters" . | fromJson }}
  {{- $vendor := lower .pciVendorID }}
  {{- range .pciDeviceIDs }} '0x{{ $vendor }}:0x{{ lower . }}:*'{{ end }}
  {{- range .pciClasses }} '0x{{ $vendor }}:*:0x{{ lower . }}*'{{ end }}
  {{- if not (or .pciDeviceIDs .pciClasses) }} '0x{{ $vendor }}:*'{{ end }}
  {{- end }} )
edit_containerd={{ dig "containerd" "enabled" true $values }}
guard_visible_devices={{ dig "guard" true (.Values.visibleDevices | default dict) }}
config={{ include "kerf.shellWord" (dig "containerd" "config" "/etc/containerd/config.toml" $values | clean) }}
restart_command=(
  {{- range dig "containerd" "restartCommand" (list "systemctl" "restart" "containerd") $values }} {{ include "kerf.shellWord" . }}{{ end }} )
patience_seconds={{ dig "containerd" "timeoutSeconds" 120 $values | int }}
kernel_parameters=(
  {{- range $name, $value := dig "kernelParameters" (dict "net.core.bpf_jit_harden" 1) $values }}
  {{- if not (kindIs "invalid" $value) }} {{ include "kerf.shellWord" (printf "%s=%v" $name (kindIs "string" $value | ternary $value (int64 $value))) }}{{ end }}
  {{- end }} )
passthrough={{ dig "passthrough" false $values }}
{{ end }}

{{- /* A step of Deckhouse's bashible, which retries a failed step for ever and holds up all later ones. */}}
{{- define "kerf.preparationStep" -}}
mkdir -p /var/lib/kerf/prepare/bin
{{- range $name, $content := omit . "launch" }}
cat >/var/lib/kerf/prepare/bin/{{ $name }} <<'KERF_FILE'
{{ $content | replace "{{" `{{ "{{" }}` -}}
KERF_FILE
{{- end }}
bash /var/lib/kerf/prepare/bin/prepare --deckhouse {{ `'{{ .cri }}'` }} ||
  bb-log-warning "Kerf could not prepare this node: see /var/lib/kerf/prepare/status"
{{- end }}

{{- with $values := .Values.nodePreparation }}
{{- $files := dict "settings" (include "kerf.preparationSettings" $) }}
{{- range $path, $content := $.Files.Glob "prepare/[a-z]*" }}
{{- $_ := set $files (base $path) (toString $content) }}
{{- end }}

{{- if and (dig "deckhouse" "enabled" true $values) ($.Capabilities.APIVersions.Has "deckhouse.io/v1alpha1/NodeGroupConfiguration") }}
apiVersion: deckhouse.io/v1alpha1
kind: NodeGroupConfiguration
metadata:
  {{- include "kerf.clusterMetadata" (list $ "kerf-prepare.sh") | nindent 2 }}
spec:
  # Just before Deckhouse writes containerd's config.
  weight: 31
  bundles: ["*"]
  nodeGroups: {{ dig "deckhouse" "nodeGroups" (list "*") $values | toJson }}
  content: |
    {{- include "kerf.preparationStep" $files | nindent 4 }}

{{- else if $values.enabled }}
{{- /* Only where kerf-node has found GPUs, within whatever affinity it has itself. */}}
{{- $placement := deepCopy $.Values.node }}
{{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
{{- $affinity := $placement.affinity | default dict }}
{{- $terms := dig "nodeAffinity" $required "nodeSelectorTerms" (list dict) $affinity }}
{{- range $terms }}
{{- $_ := set . "matchExpressions" (append (.matchExpressions | default list) (dict "key" "gpu.deckhouse.io/vendor" "operator" "Exists")) }}
{{- end }}
{{- $_ := set $placement "affinity" (mergeOverwrite $affinity (dict "nodeAffinity" (dict $required (dict "nodeSelectorTerms" $terms)))) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kerf.metadata" (list $ "kerf-prepare") | nindent 2 }}
data:
  {{- toYaml $files | nindent 2 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "kerf.metadata" (list $ "kerf-prepare") | nindent 2 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kerf-prepare
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kerf-prepare
        {{- include "kerf.labels" $ | nindent 8 }}
      annotations:
        checksum/scripts: {{ toJson $files | sha256sum | quote }}
    spec:
      # A DaemonSet creates all its pods at once. The controller lifts their gates in turn.
      schedulingGates: [{name: gpu.deckhouse.io/preparation}]
      automountServiceAccountToken: false
      enableServiceLinks: false
      # On a host without systemd the script runs in this pod, and must reach the host's processes and net.* parameters.
      hostPID: true
      hostNetwork: true
      {{- include "kerf.placement" (list $ $placement) | nindent 6 }}
      # As an init container it runs again at each boot, and a failure stops a rollout at the first node.
      initContainers:
        - name: prepare
          {{- include "kerf.image" $ | nindent 10 }}
          command: [/opt/java/bin/java, "@/opt/kerf/host.args", /host]
          args: [bash, /run/kerf/prepare/scripts/launch, /run/kerf/prepare/message]
          terminationMessagePath: /host/run/kerf/prepare/message
          resources:
            requests: {cpu: 10m, memory: 16Mi}
          securityContext:
            privileged: true
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: host, mountPath: /host, mountPropagation: HostToContainer}
            - {name: scripts, mountPath: /host/run/kerf/prepare/scripts, readOnly: true}
      containers:
        - name: idle
          {{- include "kerf.image" $ | nindent 10 }}
          # The image has only a JVM, which would take far more memory to wait.
          command: [/opt/java/bin/java, "@/opt/kerf/host.args", /host]
          args: [sleep, infinity]
          resources:
            requests: {cpu: 1m, memory: 16Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [SYS_CHROOT]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - name: host
          hostPath: {path: /}
        - name: scripts
          configMap: {name: kerf-prepare}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kerf.metadata" (list $ "kerf-controller-gates") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "kerf.metadata" (list $ "kerf-controller-gates") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kerf-controller-gates}
subjects:
  - {kind: ServiceAccount, name: kerf-controller, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
