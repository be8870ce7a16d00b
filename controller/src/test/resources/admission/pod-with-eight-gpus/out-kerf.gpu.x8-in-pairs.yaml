apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  labels:
    gpu.deckhouse.io/class: gpu
  name: kerf.gpu.x8-in-pairs
  ownerReferences:
  - apiVersion: gpu.deckhouse.io/v1alpha1
    kind: GPUClass
    controller: true
    name: gpu
    uid: uid-gpu
spec:
  spec:
    devices:
      requests:
      - exactly:
          allocationMode: ExactCount
          count: 2
          deviceClassName: gpu
          selectors:
          - cel:
              expression: device.attributes["gpu.deckhouse.io"].ordinal >= 0 && device.attributes["gpu.deckhouse.io"].ordinalFromEnd
                >= 6
        name: gpu-0
      - exactly:
          allocationMode: ExactCount
          count: 2
          deviceClassName: gpu
          selectors:
          - cel:
              expression: device.attributes["gpu.deckhouse.io"].ordinal >= 2 && device.attributes["gpu.deckhouse.io"].ordinalFromEnd
                >= 4
        name: gpu-2
      - exactly:
          allocationMode: ExactCount
          count: 2
          deviceClassName: gpu
          selectors:
          - cel:
              expression: device.attributes["gpu.deckhouse.io"].ordinal >= 4 && device.attributes["gpu.deckhouse.io"].ordinalFromEnd
                >= 2
        name: gpu-4
      - exactly:
          allocationMode: ExactCount
          count: 2
          deviceClassName: gpu
          selectors:
          - cel:
              expression: device.attributes["gpu.deckhouse.io"].ordinal >= 6 && device.attributes["gpu.deckhouse.io"].ordinalFromEnd
                >= 0
        name: gpu-6
