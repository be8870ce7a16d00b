- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata:
    annotations: {gpu.deckhouse.io/layout: d1e930c030, gpu.deckhouse.io/lineup: node-1-0000-02-00-0 node-1-0000-01-00-0 node-1-0000-03-00-0}
    labels: {gpu.deckhouse.io/node: node-1}
    name: node-1-gpu.deckhouse.io-00
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: node-1, uid: uid-node-1}
  spec:
    devices:
    - attributes:
        ccMajor: {int: 8}
        ccMinor: {int: 0}
        device: {string: a30}
        deviceType: {string: mig}
        driverVersion: {string: 580.105.08}
        gpuUUID: {string: GPU-2}
        migProfile: {string: 2g.12gb}
        numaNode: {int: 0}
        nvlinkGroup: {string: '0'}
        ordinal: {int: 0}
        ordinalFromEnd: {int: 0}
        pciAddress: {string: '0000:02:00.0'}
        productName: {string: NVIDIA A30}
        resource.kubernetes.io/numaNode: {int: 0}
        resource.kubernetes.io/pciBusID: {string: '0000:02:00.0'}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
        vendor: {string: nvidia}
      capacity:
        memory: {value: 11968Mi}
      name: mig-0000-02-00-0-2g12gb-at2
    - attributes:
        ccMajor: {int: 8}
        ccMinor: {int: 0}
        device: {string: a30}
        deviceType: {string: physical}
        driverVersion: {string: 580.105.08}
        gpuUUID: {string: GPU-1}
        migProfile: {string: ''}
        numaNode: {int: 0}
        nvlinkGroup: {string: '0'}
        ordinal: {int: 1}
        ordinalFromEnd: {int: 1}
        pciAddress: {string: '0000:01:00.0'}
        productName: {string: NVIDIA A30}
        resource.kubernetes.io/numaNode: {int: 0}
        resource.kubernetes.io/pciBusID: {string: '0000:01:00.0'}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
        vendor: {string: nvidia}
      capacity:
        memory: {value: 24Gi}
      name: gpu-0000-01-00-0
    driver: gpu.deckhouse.io
    nodeName: node-1
    pool: {generation: 1, name: gpus/node-1, resourceSliceCount: 1}
