image:
  # Kerf has no public registry: build the image and push it to yours.
  repository: localhost/kerf
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# error, warn, info or debug.
logLevel: info

# With false, Kerf is a device plugin that serves nvidia.com/gpu and nvidia.com/mig-*, on Kubernetes 1.33 or newer.
dra:
  enabled: true

# How nodes offer their GPUs while dra.enabled is false. A change applies at once.
devicePlugin:
  # none, single or mixed, wherever no group or file says otherwise.
  migStrategy: single
  # A node is in the first group whose nodeSelector it matches. For example:
  #   - {name: notebooks, nodeSelector: {pool: notebooks}, sharing: TimeSlicing, replicas: 4}
  #   - {name: inference, nodeSelector: {pool: inference}, sharing: MIG, migLayout: all-balanced}
  groups: []
  # Config files of NVIDIA's device plugin, of which the node label nvidia.com/device-plugin.config picks one.
  config:
    # Either a ConfigMap of yours in this namespace, or the files themselves by name.
    name: ""
    map: {}
    # The file for a node that has neither that label nor a group.
    default: ""
    # Without that, the first of these that fits: named (the file called default), single (the only file), empty (none).
    fallbackStrategies: [named, single]

# A GPUClass over all GPUs, so that `gpu.deckhouse.io/gpu: 1` works at once.
defaultClass:
  enabled: true
  # Add MPS or TimeSlicing for shares, such as `gpu.deckhouse.io/gpu-mps-percent: 25`, and VFIO for virtual machines.
  offers: [Whole, MIG]

# In DRA mode, nvidia.com/gpu and nvidia.com/mig-* work too. See docs/use/usage.md.
vendorNames:
  enabled: true
  # They stand for the NVIDIA GPUs of this GPUClass, and for nothing while it does not exist.
  gpuClass: gpu

# In DRA mode, given to each pod that asks for Kerf's devices and has no toleration of its own for the key.
podTolerations:
  - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  - {key: gpu.deckhouse.io/gpu, operator: Exists, effect: NoSchedule}
  - {key: sku, operator: Equal, value: gpu, effect: NoSchedule}

# Kerf refuses a pod that Kueue queues and might not count. See docs/use/queues.md before you set these.
kueue:
  # Kueue is 0.18 or later, and has Kerf's classes in its deviceClassMappings.
  countsClaims: false
  # Its mappings of the classes that end in -percent have a capacity source.
  countsPercents: false
  # Its feature gate KueueDRAIntegrationExtendedResource is off, as it is by default before 0.19.
  countsSidecars: false

node:
  # Paths on the host. The driver's root is / on most systems, /run/nvidia/driver under the GPU Operator,
  # and /home/kubernetes/bin/nvidia on GKE.
  driverRoot: /
  procRoot: /proc
  sysRoot: /sys
  kubeletDir: /var/lib/kubelet
  # The kubelet uses this path whatever its own folder is.
  devicePluginDir: /var/lib/kubelet/device-plugins
  cdiDir: /var/run/cdi
  # GPUs that Kerf neither offers, changes nor watches: UUIDs, or PCI addresses, which apply on every node.
  # For example [GPU-0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6, "0000:8f:00.0"]. Quote addresses.
  excludeCards: []
  priorityClassName: system-node-critical
  nodeSelector:
    kubernetes.io/os: linux
  affinity: {}
  # The taints that clouds and clusters put on GPU nodes.
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
    - {key: gpu.deckhouse.io/gpu, operator: Exists}
    - {key: sku, operator: Equal, value: gpu}
    - {key: dedicated, operator: Exists}
    - {key: dedicated.deckhouse.io, operator: Exists}
  resources:
    requests: {cpu: 30m, memory: 176Mi}
    limits: {memory: 512Mi}

# NVIDIA's container runtime gives a container the GPUs that its NVIDIA_VISIBLE_DEVICES names, and CUDA images name all.
# On the nodes that Kerf manages, kerf-node sets that variable to void. See docs/install/install.md for who is exempt.
visibleDevices:
  guard: true
  # Their pods may take any GPU this way.
  exemptNamespaces: []
  # On the host. Where NVIDIA's runtime is in use and this does not answer, the GPUs are withheld.
  nriSocket: /var/run/nri/nri.sock

# The vendors whose GPUs Kerf serves, by name. Each adapter that is not built in runs as the DaemonSet
# kerf-adapter-NAME, with node's placement, on the nodes that have its GPUs. docs/develop/adapters.md lists the fields.
adapters:
  nvidia:
    pciVendorID: "10de"
    # XIDs that withdraw no GPU, besides those that docs/operate/operations.md lists; and XIDs of that list that do after all.
    ignoredXids: []
    fatalXids: []
    # Inside kerf-node. With false it gets a container of its own, which the rest describes.
    builtIn: true
    command: [/opt/java/bin/java, "@/opt/kerf/nvidia.args"]
    privileged: true
    resources:
      requests: {cpu: 10m, memory: 96Mi}
      limits: {memory: 384Mi}
  metax:
    pciVendorID: "9999"
    command: [/opt/java/bin/java, "@/opt/kerf/metax.args"]
    # libmxsml opens the GPUs' device nodes, and makes sGPUs by writing to sysfs.
    privileged: true
    rivalResources: [metax-tech.com/]
    resources:
      requests: {cpu: 10m, memory: 96Mi}
      limits: {memory: 384Mi}

# The DaemonSet kerf-mps, which runs the MPS daemons. It follows node's placement, on nodes with NVIDIA GPUs.
# An upgrade leaves its pods alone, since replacing one ends the MPS work on its node: delete each when that suits you.
mps:
  enabled: true
  # On the host. It should be emptied by a reboot, and short: the paths of sockets begin with it.
  directory: /run/kerf/mps
  # No memory limit, because the MPS servers count against it, and they grow with their clients.
  resources:
    requests: {cpu: 10m, memory: 64Mi}

# MIG layouts by the node label nvidia.com/mig.config. Turn them off where NVIDIA's MIG manager still runs.
layouts:
  enabled: true
  # A ConfigMap in this namespace with your own mig-parted file. It need not exist.
  configMap: custom-mig-config
  # How long the pods of a GPU that changes have to leave, before the layout fails.
  drainTimeoutSeconds: 600
  # For GPUs whose MIG mode changes only at a boot, as an A100's in a cloud. The node's other pods are not drained.
  reboot:
    enabled: false
    # Runs on the host. With kured, use [touch, /run/reboot-required].
    command: [systemctl, reboot]

# Sets up containerd and the kernel on nodes with GPUs. It may restart containerd, and never reboots. See docs/install/install.md.
nodePreparation:
  # By the DaemonSet kerf-prepare, which follows node's placement.
  enabled: false
  # By a NodeGroupConfiguration instead, wherever the cluster has that resource, whatever the above says.
  deckhouse:
    enabled: true
    nodeGroups: ["*"]
  containerd:
    enabled: true
    config: /etc/containerd/config.toml
    # Runs on the host.
    restartCommand: [systemctl, restart, containerd]
    # How long containerd has to come back, before its old config does.
    timeoutSeconds: 120
  kernelParameters:
    # At 2, NVIDIA's container runtime cannot load its device filter.
    net.core.bpf_jit_harden: 1
  # The VFIO modules, and the boot arguments that turn the IOMMU on.
  passthrough: false

controller:
  replicas: 2
  priorityClassName: system-cluster-critical
  nodeSelector:
    kubernetes.io/os: linux
  affinity: {}
  tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists}
    - {key: nvidia.com/gpu, operator: Exists}
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 768Mi}

# The webhooks' certificate is the controller's own, unless one of these supplies it. See docs/install/install.md.
webhook:
  certManager:
    enabled: false
    # Such as {kind: ClusterIssuer, name: corporate}. By default the chart makes an issuer.
    issuerRef: {}
  # A TLS Secret of yours in this namespace, for kerf-webhook.NAMESPACE.svc, and the PEM of the authority that signed it.
  secretName: ""
  caBundle: ""
  # For every webhook configuration.
  annotations: {}

crds:
  # A hook of `helm upgrade` applies the chart's CRDs when they differ from the cluster's.
  upgrade: true

# A ResourceQuota that admits pods of the critical priorities to this namespace. GKE runs none without it.
criticalPodsQuota: false

# Both programs serve /metrics on port 9400. See docs/operate/metrics.md.
metrics:
  # When false, kerf-node reads no sensor, and nothing below is made.
  enabled: true
  # For the PodMonitors and the PrometheusRule: whatever your Prometheus selects, such as {release: kube-prometheus-stack}.
  labels: {}
  # These two are made only where the Prometheus Operator's CRDs exist.
  podMonitors:
    enabled: true
    interval: 30s
    metricRelabelings: []
  alerts:
    enabled: true
    # Such as [KerfGPUIdle].
    disabled: []
  # A ConfigMap for Grafana's sidecar, by default in the release's namespace.
  dashboards:
    enabled: true
    namespace: ""
    labels: {grafana_dashboard: "1"}
    annotations: {}
