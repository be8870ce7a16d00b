- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata:
    annotations: {gpu.deckhouse.io/layout: '9709109007', gpu.deckhouse.io/lineup: node-1-0000-01-00-0 node-1-0000-02-00-0 node-1-0000-03-00-0
        node-1-0000-04-00-0}
    labels: {gpu.deckhouse.io/node: node-1}
    name: node-1-gpu.deckhouse.io-00-of-4
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: node-1, uid: uid-node-1}
  spec:
    devices:
    - attributes:
        ccMajor: {int: 7}
        ccMinor: {int: 5}
        device: {string: t4}
        deviceType: {string: physical}
        driverVersion: {string: 580.105.08}
        gpuUUID: {string: GPU-3}
        migProfile: {string: ''}
        numaNode: {int: 0}
        nvlinkGroup: {string: '0'}
        ordinal: {int: 2}
        ordinalFromEnd: {int: 1}
        pciAddress: {string: '0000:03:00.0'}
        peersHidden: {bool: true}
        productName: {string: Tesla T4}
        resource.kubernetes.io/numaNode: {int: 0}
        resource.kubernetes.io/pciBusID: {string: '0000:03:00.0'}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
        vendor: {string: nvidia}
      capacity:
        memory: {value: 15Gi}
      name: gpu-0000-03-00-0
    - attributes:
        ccMajor: {int: 7}
        ccMinor: {int: 5}
        device: {string: t4}
        deviceType: {string: physical}
        driverVersion: {string: 580.105.08}
        gpuUUID: {string: GPU-4}
        migProfile: {string: ''}
        numaNode: {int: 0}
        nvlinkGroup: {string: '0'}
        ordinal: {int: 3}
        ordinalFromEnd: {int: 0}
        pciAddress: {string: '0000:04:00.0'}
        peersHidden: {bool: true}
        productName: {string: Tesla T4}
        resource.kubernetes.io/numaNode: {int: 0}
        resource.kubernetes.io/pciBusID: {string: '0000:04:00.0'}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
        vendor: {string: nvidia}
      capacity:
        memory: {value: 15Gi}
      name: gpu-0000-04-00-0
    - attributes:
        ccMajor: {int: -1}
        ccMinor: {int: -1}
        device: {string: ''}
        deviceType: {string: placeholder}
        driverVersion: {string: ''}
        gpuUUID: {string: ''}
        migProfile: {string: ''}
        numaNode: {int: -1}
        nvlinkGroup: {string: ''}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: ''}
        productName: {string: ''}
        resource.kubernetes.io/pciBusID: {string: ''}
        resource.kubernetes.io/pcieRoot: {string: ''}
        vendor: {string: ''}
      capacity:
        memory: {value: 1Pi}
        mpsClients: {value: '999'}
        sharePercent: {value: '100'}
      name: placeholder-00-0
      taints:
      - {effect: NoSchedule, key: gpu.deckhouse.io/placeholder, timeAdded: '1970-01-01T00:00:00Z'}
    - attributes:
        ccMajor: {int: -1}
        ccMinor: {int: -1}
        device: {string: ''}
        deviceType: {string: placeholder}
        driverVersion: {string: ''}
        gpuUUID: {string: ''}
        migProfile: {string: ''}
        numaNode: {int: -1}
        nvlinkGroup: {string: ''}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: ''}
        productName: {string: ''}
        resource.kubernetes.io/pciBusID: {string: ''}
        resource.kubernetes.io/pcieRoot: {string: ''}
        vendor: {string: ''}
      capacity:
        memory: {value: 1Pi}
        mpsClients: {value: '999'}
        sharePercent: {value: '100'}
      name: placeholder-00-1
      taints:
      - {effect: NoSchedule, key: gpu.deckhouse.io/placeholder, timeAdded: '1970-01-01T00:00:00Z'}
    driver: gpu.deckhouse.io
    nodeName: node-1
    pool: {generation: 1, name: gpus/node-1, resourceSliceCount: 2}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata:
    annotations: {gpu.deckhouse.io/layout: '9709109007', gpu.deckhouse.io/open-gates: gpu-0000-01-00-0-mps}
    labels: {gpu.deckhouse.io/node: node-1}
    name: node-1-gpu.deckhouse.io-shares-00-of-8
    ownerReferences:
    - {apiVersion: v1, kind: Node, name: node-1, uid: uid-node-1}
  spec:
    devices:
    - allowMultipleAllocations: true
      attributes:
        ccMajor: {int: 7}
        ccMinor: {int: 5}
        device: {string: t4}
        deviceType: {string: share}
        driverVersion: {string: 580.105.08}
        gpuUUID: {string: GPU-1}
        memoryCap: {string: Process}
        migProfile: {string: ''}
        mpsTenant: {string: red}
        numaNode: {int: 0}
        nvlinkGroup: {string: '0'}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: '0000:01:00.0'}
        productName: {string: Tesla T4}
        resource.kubernetes.io/numaNode: {int: 0}
        resource.kubernetes.io/pciBusID: {string: '0000:01:00.0'}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
        sharingStrategy: {string: MPS}
        vendor: {string: nvidia}
      capacity:
        memory:
          requestPolicy:
            default: '0'
            validRange: {min: '0', step: 1Mi}
          value: 15Gi
        mpsClients:
          requestPolicy:
            default: '1'
            validRange: {min: '1', step: '1'}
          value: '48'
        sharePercent:
          requestPolicy:
            default: '100'
            validRange: {min: '1', step: '1'}
          value: '100'
      name: gpu-0000-01-00-0-mps
    - allowMultipleAllocations: true
      attributes:
        ccMajor: {int: 7}
        ccMinor: {int: 5}
        device: {string: t4}
        deviceType: {string: share}
        driverVersion: {string: 580.105.08}
        gpuUUID: {string: GPU-2}
        memoryCap: {string: Process}
        migProfile: {string: ''}
        mpsTenant: {string: blue}
        numaNode: {int: 0}
        nvlinkGroup: {string: '0'}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: '0000:02:00.0'}
        productName: {string: Tesla T4}
        resource.kubernetes.io/numaNode: {int: 0}
        resource.kubernetes.io/pciBusID: {string: '0000:02:00.0'}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
        sharingStrategy: {string: MPS}
        vendor: {string: nvidia}
      bindingConditions: [gpu.deckhouse.io/ShareGranted]
      bindingFailureConditions: [gpu.deckhouse.io/ShareRefused]
      capacity:
        memory:
          requestPolicy:
            default: '0'
            validRange: {min: '0', step: 1Mi}
          value: 15Gi
        mpsClients:
          requestPolicy:
            default: '1'
            validRange: {min: '1', step: '1'}
          value: '48'
        sharePercent:
          requestPolicy:
            default: '100'
            validRange: {min: '1', step: '1'}
          value: '100'
      name: gpu-0000-02-00-0-mps
    - allowMultipleAllocations: true
      attributes:
        ccMajor: {int: 7}
        ccMinor: {int: 5}
        device: {string: t4}
        deviceType: {string: share}
        driverVersion: {string: 580.105.08}
        gpuUUID: {string: GPU-4}
        memoryCap: {string: Process}
        migProfile: {string: ''}
        mpsTenant: {string: ''}
        numaNode: {int: 0}
        nvlinkGroup: {string: '0'}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: '0000:04:00.0'}
        productName: {string: Tesla T4}
        resource.kubernetes.io/numaNode: {int: 0}
        resource.kubernetes.io/pciBusID: {string: '0000:04:00.0'}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
        sharingStrategy: {string: MPS}
        vendor: {string: nvidia}
      bindingConditions: [gpu.deckhouse.io/ShareGranted]
      bindingFailureConditions: [gpu.deckhouse.io/ShareRefused]
      capacity:
        memory:
          requestPolicy:
            default: '0'
            validRange: {min: '0', step: 1Mi}
          value: 15Gi
        mpsClients:
          requestPolicy:
            default: '1'
            validRange: {min: '1', step: '1'}
          value: '48'
        sharePercent:
          requestPolicy:
            default: '100'
            validRange: {min: '1', step: '1'}
          value: '100'
      name: gpu-0000-04-00-0-mps
    - allowMultipleAllocations: true
      attributes:
        ccMajor: {int: 7}
        ccMinor: {int: 5}
        device: {string: t4}
        deviceType: {string: share}
        driverVersion: {string: 580.105.08}
        gpuUUID: {string: GPU-4}
        memoryCap: {string: None}
        migProfile: {string: ''}
        numaNode: {int: 0}
        nvlinkGroup: {string: '0'}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: '0000:04:00.0'}
        productName: {string: Tesla T4}
        resource.kubernetes.io/numaNode: {int: 0}
        resource.kubernetes.io/pciBusID: {string: '0000:04:00.0'}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
        sharingStrategy: {string: TimeSlicing}
        vendor: {string: nvidia}
      bindingConditions: [gpu.deckhouse.io/ShareGranted]
      bindingFailureConditions: [gpu.deckhouse.io/ShareRefused]
      capacity:
        memory:
          requestPolicy:
            default: '0'
            validRange: {min: '0', step: 1Mi}
          value: 15Gi
        sharePercent:
          requestPolicy:
            default: '100'
            validRange: {min: '1', step: '1'}
          value: '100'
      name: gpu-0000-04-00-0-ts
    - attributes:
        ccMajor: {int: -1}
        ccMinor: {int: -1}
        device: {string: ''}
        deviceType: {string: placeholder}
        driverVersion: {string: ''}
        gpuUUID: {string: ''}
        migProfile: {string: ''}
        numaNode: {int: -1}
        nvlinkGroup: {string: ''}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: ''}
        productName: {string: ''}
        resource.kubernetes.io/pciBusID: {string: ''}
        resource.kubernetes.io/pcieRoot: {string: ''}
        vendor: {string: ''}
      capacity:
        memory: {value: 1Pi}
        mpsClients: {value: '999'}
        sharePercent: {value: '100'}
      name: placeholder-shares-00-0
      taints:
      - {effect: NoSchedule, key: gpu.deckhouse.io/placeholder, timeAdded: '1970-01-01T00:00:00Z'}
    - attributes:
        ccMajor: {int: -1}
        ccMinor: {int: -1}
        device: {string: ''}
        deviceType: {string: placeholder}
        driverVersion: {string: ''}
        gpuUUID: {string: ''}
        migProfile: {string: ''}
        numaNode: {int: -1}
        nvlinkGroup: {string: ''}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: ''}
        productName: {string: ''}
        resource.kubernetes.io/pciBusID: {string: ''}
        resource.kubernetes.io/pcieRoot: {string: ''}
        vendor: {string: ''}
      capacity:
        memory: {value: 1Pi}
        mpsClients: {value: '999'}
        sharePercent: {value: '100'}
      name: placeholder-shares-00-1
      taints:
      - {effect: NoSchedule, key: gpu.deckhouse.io/placeholder, timeAdded: '1970-01-01T00:00:00Z'}
    - attributes:
        ccMajor: {int: -1}
        ccMinor: {int: -1}
        device: {string: ''}
        deviceType: {string: placeholder}
        driverVersion: {string: ''}
        gpuUUID: {string: ''}
        migProfile: {string: ''}
        numaNode: {int: -1}
        nvlinkGroup: {string: ''}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: ''}
        productName: {string: ''}
        resource.kubernetes.io/pciBusID: {string: ''}
        resource.kubernetes.io/pcieRoot: {string: ''}
        vendor: {string: ''}
      capacity:
        memory: {value: 1Pi}
        mpsClients: {value: '999'}
        sharePercent: {value: '100'}
      name: placeholder-shares-00-2
      taints:
      - {effect: NoSchedule, key: gpu.deckhouse.io/placeholder, timeAdded: '1970-01-01T00:00:00Z'}
    - attributes:
        ccMajor: {int: -1}
        ccMinor: {int: -1}
        device: {string: ''}
        deviceType: {string: placeholder}
        driverVersion: {string: ''}
        gpuUUID: {string: ''}
        migProfile: {string: ''}
        numaNode: {int: -1}
        nvlinkGroup: {string: ''}
        ordinal: {int: -1}
        ordinalFromEnd: {int: -1}
        pciAddress: {string: ''}
        productName: {string: ''}
        resource.kubernetes.io/pciBusID: {string: ''}
        resource.kubernetes.io/pcieRoot: {string: ''}
        vendor: {string: ''}
      capacity:
        memory: {value: 1Pi}
        mpsClients: {value: '999'}
        sharePercent: {value: '100'}
      name: placeholder-shares-00-3
      taints:
      - {effect: NoSchedule, key: gpu.deckhouse.io/placeholder, timeAdded: '1970-01-01T00:00:00Z'}
    driver: gpu.deckhouse.io
    nodeName: node-1
    pool: {generation: 1, name: gpus/node-1, resourceSliceCount: 2}
