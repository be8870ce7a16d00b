- apiVersion: gpu.deckhouse.io/v1alpha1
  kind: PhysicalGPU
  metadata:
    name: node-1-0000-01-00-0
    labels: {gpu.deckhouse.io/vendor: nvidia, gpu.deckhouse.io/device: t4}
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: node-1, uid: uid-node-1}
  status:
    nodeInfo: {nodeName: node-1}
    pciInfo: {address: '0000:01:00.0', classCode: '0302', vendorID: 10de, deviceID: 1eb8, numaNode: 0, pcieRoot: 'pci0000:00'}
    capabilities:
      productName: Tesla T4
      architecture: Turing
      computeAPI: CUDA
      computeCapability: '7.5'
      memoryMiB: 15360
      strategies: [MPS, TimeSlicing]
      mpsClients: 48
    currentState: {uuid: GPU-1, driverVersion: 580.105.08, linkGroup: '0', partitioned: false}
    conditions:
    - {type: Managed, status: 'True'}
    - {type: DriverReady, status: 'True'}
    - {type: HardwareHealthy, status: 'True'}
    - {type: ModeSwitchable, status: 'False'}
- apiVersion: gpu.deckhouse.io/v1alpha1
  kind: PhysicalGPU
  metadata:
    name: node-1-0000-02-00-0
    labels: {gpu.deckhouse.io/vendor: nvidia, gpu.deckhouse.io/device: t4}
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: node-1, uid: uid-node-1}
  status:
    nodeInfo: {nodeName: node-1}
    pciInfo: {address: '0000:02:00.0', classCode: '0302', vendorID: 10de, deviceID: 1eb8, numaNode: 0, pcieRoot: 'pci0000:00'}
    capabilities:
      productName: Tesla T4
      architecture: Turing
      computeAPI: CUDA
      computeCapability: '7.5'
      memoryMiB: 15360
      strategies: [MPS, TimeSlicing]
      mpsClients: 48
    currentState: {uuid: GPU-2, driverVersion: 580.105.08, linkGroup: '0', partitioned: false}
    conditions:
    - {type: Managed, status: 'True'}
    - {type: DriverReady, status: 'True'}
    - {type: HardwareHealthy, status: 'True'}
    - {type: ModeSwitchable, status: 'False'}
- apiVersion: gpu.deckhouse.io/v1alpha1
  kind: PhysicalGPU
  metadata:
    name: node-1-0000-03-00-0
    labels: {gpu.deckhouse.io/vendor: nvidia, gpu.deckhouse.io/device: t4}
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: node-1, uid: uid-node-1}
  status:
    nodeInfo: {nodeName: node-1}
    pciInfo: {address: '0000:03:00.0', classCode: '0302', vendorID: 10de, deviceID: 1eb8, numaNode: 0, pcieRoot: 'pci0000:00'}
    capabilities:
      productName: Tesla T4
      architecture: Turing
      computeAPI: CUDA
      computeCapability: '7.5'
      memoryMiB: 15360
      strategies: [MPS, TimeSlicing]
      mpsClients: 48
    currentState: {uuid: GPU-3, driverVersion: 580.105.08, linkGroup: '0', partitioned: false}
    conditions:
    - {type: Managed, status: 'True'}
    - {type: DriverReady, status: 'True'}
    - {type: HardwareHealthy, status: 'True'}
    - {type: ModeSwitchable, status: 'False'}
- apiVersion: gpu.deckhouse.io/v1alpha1
  kind: PhysicalGPU
  metadata:
    name: node-1-0000-04-00-0
    labels: {gpu.deckhouse.io/vendor: nvidia, gpu.deckhouse.io/device: t4}
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: node-1, uid: uid-node-1}
  status:
    nodeInfo: {nodeName: node-1}
    pciInfo: {address: '0000:04:00.0', classCode: '0302', vendorID: 10de, deviceID: 1eb8, numaNode: 0, pcieRoot: 'pci0000:00'}
    capabilities:
      productName: Tesla T4
      architecture: Turing
      computeAPI: CUDA
      computeCapability: '7.5'
      memoryMiB: 15360
      strategies: [MPS, TimeSlicing]
      mpsClients: 48
    currentState: {uuid: GPU-4, driverVersion: 580.105.08, linkGroup: '0', partitioned: false}
    conditions:
    - {type: Managed, status: 'True'}
    - {type: DriverReady, status: 'True'}
    - {type: HardwareHealthy, status: 'True'}
    - {type: ModeSwitchable, status: 'False'}
