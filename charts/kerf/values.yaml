# The image of all of Kerf's pods.
image:
  # Kerf has no public registry: build the image and push it to yours.
  repository: localhost/kerf
  # Defaults to the chart's appVersion.
  tag: ""
  # As in a container.
  pullPolicy: IfNotPresent
  # As a pod's imagePullSecrets, such as [{name: pull}].
  pullSecrets: []

# How much Kerf logs: error, warn, info or debug.
logLevel: info

# The mode. See docs/install/install.md.
dra:
  # With false, Kerf is a device plugin that serves nvidia.com/gpu and nvidia.com/mig-*, on Kubernetes 1.33 or newer.
  enabled: true

# How nodes offer their GPUs while dra.enabled is false. A change applies at once.
devicePlugin:
  # none, single or mixed, wherever no group or file says otherwise.
  migStrategy: single
  # A node is in the first group whose nodeSelector it matches. For example:
  #   - {name: notebooks, nodeSelector: {pool: notebooks}, sharing: TimeSlicing, replicas: 4}
  #   - {name: inference, nodeSelector: {pool: inference}, sharing: MIG, migLayout: all-balanced}
  #   - {name: trusted, nodeSelector: {pool: trusted}, sharing: MPS, acrossNamespaces: true}
  # Without acrossNamespaces an MPS device serves one namespace at a time, since its pods share a /dev/shm and a daemon.
  # With memoryCap: Preferred or Required, NVIDIA's driver 615 or newer holds each replica to its part of the memory.
  groups: []
  # Config files of NVIDIA's device plugin, of which the node label nvidia.com/device-plugin.config picks one.
  config:
    # A ConfigMap of yours in this namespace that holds the files.
    name: ""
    # The files themselves, by name, instead of that ConfigMap.
    map: {}
    # The file for a node that has neither that label nor a group.
    default: ""
    # Without that, the first of these that fits: named (the file called default), single (the only file), empty (none).
    fallbackStrategies: [named, single]
    # The files under which an MPS device may serve several namespaces at once.
    acrossNamespaces: []

# In DRA mode, the vendors whose GPUs a GPUClass covers if it chooses none, as gpu does. Empty means nvidia, and the vendors
# that Kerf served before its classes told vendors apart. See docs/use/usage.md.
defaultVendors: []

# The GPUClass gpu, so that `gpu.deckhouse.io/gpu: 1` works at once. Each vendor that it leaves out gets a class like it.
defaultClass:
  # Whether the chart creates it.
  enabled: true
  # Add MPS or TimeSlicing for shares, such as `gpu.deckhouse.io/gpu-mps-percent: 25`, and VFIO for virtual machines.
  offers: [Whole, MIG]
  # Preferred has the driver cap time-sliced percents too, where it can. Required also takes only devices that it can cap.
  memoryCap: ""
  # For its MPS shares.
  mps:
    # An MPS device serves one namespace at a time. With true it serves all at once, and their pods share a /dev/shm.
    acrossNamespaces: false

# NVIDIA's and AMD's resource names in DRA mode. See docs/use/usage.md.
vendorNames:
  # Whether pods can ask for nvidia.com/gpu, nvidia.com/mig-* and nvidia.com/gpu.shared, amd.com/gpu, and by HAMi's names.
  enabled: true
  # NVIDIA's stand for the NVIDIA GPUs of this GPUClass, and for nothing while it does not exist.
  gpuClass: gpu
  # Whether Kerf also serves claims for gpu.nvidia.com and mig.nvidia.com. NVIDIA's DRA driver cannot be installed while
  # Kerf has those DeviceClasses. See docs/use/nvidia-claims.md.
  deviceClasses: false
  # How many pods that ask for nvidia.com/gpu.shared fit one GPU. That name needs TimeSlicing in the class's offers.
  replicas: 4

# In DRA mode, given to each pod that asks for Kerf's devices and has no toleration of its own for the key. Unless this is
# empty, Kerf adds one for amd.com/gpu while it serves that name.
podTolerations:
  - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  - {key: gpu.deckhouse.io/gpu, operator: Exists, effect: NoSchedule}
  - {key: sku, operator: Equal, value: gpu, effect: NoSchedule}

# In DRA mode, which node a pod gets. See docs/use/usage.md.
packing:
  # Whether Kerf has pods prefer the nodes that keep whole GPUs and whole nodes free. With false, the scheduler spreads them.
  enabled: true

# The API behind kubectl kerf top, free, why and drain. See docs/use/kubectl.md.
visibility:
  # Whether the controller serves it. The API server must then reach the controller's port 9443, in either mode.
  enabled: true

# In DRA mode Kerf holds devices for a waiting pod in three cases. kubectl get gpuholds lists them.
holds:
  # With true, Kerf holds and evicts nothing, and only reports what it would do: in an Event on the pod, its log and a metric.
  dryRun: false
  # A pod takes devices from pods of lower priority, unless its preemptionPolicy is Never.
  preemption:
    # Whether Kerf evicts those.
    enabled: true
  # A large request that has waited gets devices as they come free. Nothing is evicted for it.
  starvation:
    # Whether Kerf holds them.
    enabled: true
    # How long the pod waits first, in s, m or h.
    wait: 5m
    # How long the devices are held at most.
    deadline: 30m
    # The most GPUs that are held at once. With 0, a tenth of the fleet or its largest node, whichever is more.
    maxGPUs: 0
    # The same for one namespace. With 0, half of that or the largest node.
    maxGPUsPerNamespace: 0
  # A pod that waits only because of how others lie gets room from those annotated gpu.deckhouse.io/movable: "true".
  defragmenting:
    # Whether Kerf evicts those, so that their owners start them elsewhere.
    enabled: true
    # In the whole fleet.
    maxMovesPerHour: 30

# Kerf refuses a pod that Kueue queues and might not count. See docs/use/queues.md before you set these.
kueue:
  # Kueue is 0.18 or later, and has Kerf's classes in its deviceClassMappings.
  countsClaims: false
  # Its mappings of the classes that end in -percent have a capacity source.
  countsPercents: false
  # Its feature gate KueueDRAIntegrationExtendedResource is off, as it is by default before 0.19.
  countsSidecars: false

# The DaemonSet kerf-node. Kerf's other DaemonSets follow its placement.
node:
  # Where the host has the GPU driver: / on most systems, /run/nvidia/driver under the GPU Operator, and
  # /home/kubernetes/bin/nvidia on GKE.
  driverRoot: /
  # Where the host has procfs.
  procRoot: /proc
  # Where the host has sysfs.
  sysRoot: /sys
  # The kubelet's root directory on the host.
  kubeletDir: /var/lib/kubelet
  # The directory of device plugins' sockets. The kubelet uses this path whatever its root directory is.
  devicePluginDir: /var/lib/kubelet/device-plugins
  # Where Kerf writes CDI specs on the host. The container runtime must read it.
  cdiDir: /var/run/cdi
  # GPUs that Kerf neither offers, changes nor watches: UUIDs, or PCI addresses, which apply on every node.
  # For example [GPU-0d1e2f3a-4b5c-6d7e-8f90-a1b2c3d4e5f6, "0000:8f:00.0"]. Quote addresses.
  excludeCards: []
  # As in a pod.
  priorityClassName: system-node-critical
  # As in a pod.
  nodeSelector:
    kubernetes.io/os: linux
  # As in a pod.
  affinity: {}
  # As in a pod. The defaults are the taints that clouds and clusters put on GPU nodes.
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
    - {key: amd.com/gpu, operator: Exists}
    - {key: gpu.deckhouse.io/gpu, operator: Exists}
    - {key: sku, operator: Equal, value: gpu}
    - {key: dedicated, operator: Exists}
    - {key: dedicated.deckhouse.io, operator: Exists}
  # As in a container. A memory limit below 176Mi is refused.
  resources:
    requests: {cpu: 15m, memory: 160Mi}
    limits: {memory: 512Mi}

# NVIDIA's container runtime gives a container the GPUs that its NVIDIA_VISIBLE_DEVICES names, and CUDA images name all. See
# docs/install/install.md.
visibleDevices:
  # Whether kerf-node sets that variable to void on the nodes that it manages.
  guard: true
  # Namespaces whose pods keep the variable, and so may take any GPU.
  exemptNamespaces: []
  # The runtime's NRI socket on the host. Where NVIDIA's runtime is in use and this does not answer, the GPUs are withheld.
  nriSocket: /var/run/nri/nri.sock

# The vendors whose GPUs Kerf serves, by name. Each adapter that is not built in runs as the DaemonSet kerf-adapter-NAME, on
# the nodes that have its GPUs. See docs/develop/adapters.md.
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
  # Instinct GPUs. Unless this has an image, the chart fills in the rest. See docs/develop/amd.md.
  amd:
    pciVendorID: "1002"

# The DaemonSet kerf-mps, which runs the MPS daemons on nodes with NVIDIA GPUs. After an upgrade, each of its pods is
# replaced once its node has no MPS share.
mps:
  # With false, no class or group may offer MPS.
  enabled: true
  # The daemons' directory on the host. It should be emptied by a reboot, and short: the paths of sockets begin with it.
  directory: /run/kerf/mps
  # As in a container. There is no memory limit, because the MPS servers count against it and grow with their clients. One
  # below 64Mi is refused.
  resources:
    requests: {cpu: 10m, memory: 64Mi}

# MIG layouts by the node label nvidia.com/mig.config. See docs/operate/layouts.md.
layouts:
  # Turn this off where NVIDIA's MIG manager still runs.
  enabled: true
  # A ConfigMap in this namespace with your own mig-parted file. It need not exist.
  configMap: custom-mig-config
  # How long the pods of a GPU that changes have to leave, before the layout fails.
  drainTimeoutSeconds: 600
  # For GPUs whose MIG mode changes only at a boot, as an A100's in a cloud.
  reboot:
    # Whether Kerf reboots such a node. Its other pods are not drained.
    enabled: false
    # Runs in the host's root. The default needs systemd and D-Bus. With kured, use [touch, /run/reboot-required].
    command: [systemctl, reboot]

# Sets up containerd and the kernel on nodes with GPUs. It may restart containerd, and never reboots. See docs/install/install.md.
nodePreparation:
  # Whether the DaemonSet kerf-prepare does this.
  enabled: false
  # Where the cluster has NodeGroupConfigurations, one of those does it instead.
  deckhouse:
    # Whether the chart ships that, whatever nodePreparation.enabled says.
    enabled: true
    # The NodeGroups that it applies to.
    nodeGroups: ["*"]
  # Turns on CDI, and NRI where NVIDIA's runtime is in use.
  containerd:
    # With false, containerd is left alone.
    enabled: true
    # Set this if containerd is started with another --config, which the script cannot tell.
    config: /etc/containerd/config.toml
    # Restarts containerd. It runs on the host.
    restartCommand: [systemctl, restart, containerd]
    # How long that command may take, and again how long containerd has to come back, before its old config does.
    timeoutSeconds: 120
  # Set at once, and in /etc/sysctl.d/99-zz-kerf.conf. One that the kernel lacks is skipped, and null drops a default.
  kernelParameters:
    # At 2, NVIDIA's container runtime cannot load its device filter.
    net.core.bpf_jit_harden: 1
  # Loads vfio-pci and vfio_iommu_type1, now and at each boot, and adds the boot arguments that turn an Intel IOMMU on.
  passthrough: false

# The Deployment kerf-controller.
controller:
  # Every replica serves the webhooks, and the leader does the rest.
  replicas: 2
  # The most nodes whose GPUs the scheduler can cut at one time. Others take their places as MIG pods wait. With 0, it is
  # all of them, except where each slows the scheduler: on Kubernetes 1.35 and 1.36, and from 1.37 if shares are offered.
  # There it is 2 to 16, and 12 more while pods wait; a higher value adds nodes only while pods wait, unless it covers the
  # fleet.
  maxPartitionableNodes: 0
  # As in a pod.
  priorityClassName: system-cluster-critical
  # As in a pod.
  nodeSelector:
    kubernetes.io/os: linux
  # As in a pod.
  affinity: {}
  # As in a pod.
  tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists}
    - {key: nvidia.com/gpu, operator: Exists}
    - {key: amd.com/gpu, operator: Exists}
  # As in a container. The default request suits some 100 nodes; for 1,000, request 448Mi. A memory limit below 256Mi is
  # refused.
  resources:
    requests: {cpu: 50m, memory: 256Mi}
    limits: {memory: 768Mi}

# The webhooks' certificate is the controller's own, unless one of these supplies it. See docs/install/install.md.
webhook:
  # A certificate from cert-manager, in the Secret kerf-webhook-tls.
  certManager:
    # Whether the chart asks for one.
    enabled: false
    # Such as {kind: ClusterIssuer, name: corporate}. By default the chart makes an issuer.
    issuerRef: {}
  # A TLS Secret of yours in this namespace, for kerf-webhook.NAMESPACE.svc.
  secretName: ""
  # The PEM of the authority that signed that certificate.
  caBundle: ""
  # For every webhook configuration, and the APIService. A key with "inject" in it names a CA injector, which then supplies the caBundle.
  annotations: {}

# Helm itself never upgrades CRDs.
crds:
  # A hook of `helm upgrade` applies the chart's CRDs when they differ from the cluster's.
  upgrade: true

# A ResourceQuota that admits pods of the critical priorities to this namespace. GKE runs none without it.
criticalPodsQuota: false

# Both programs serve /metrics on port 9400. See docs/operate/metrics.md.
metrics:
  # When false, kerf-node reads no sensor and opens no port, and the chart makes no PodMonitor, alert or dashboard.
  enabled: true
  # For the PodMonitors and the PrometheusRule: whatever your Prometheus selects, such as {release: kube-prometheus-stack}.
  labels: {}
  # A PodMonitor for each program, where the cluster has that CRD.
  podMonitors:
    # Whether the chart makes them.
    enabled: true
    # The time between scrapes.
    interval: 30s
    # For kerf-node's series.
    metricRelabelings: []
  # A PrometheusRule, where the cluster has that CRD.
  alerts:
    # Whether the chart makes it.
    enabled: true
    # Alerts to leave out, such as [KerfGPUIdle].
    disabled: []
  # A ConfigMap of dashboards, for Grafana's sidecar.
  dashboards:
    # Whether the chart makes it.
    enabled: true
    # Defaults to the release's.
    namespace: ""
    # The labels that the sidecar selects.
    labels: {grafana_dashboard: "1"}
    # For the ConfigMap, such as the one that names Grafana's folder.
    annotations: {}
