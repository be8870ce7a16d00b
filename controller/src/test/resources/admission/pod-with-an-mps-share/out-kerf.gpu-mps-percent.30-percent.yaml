apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  labels:
    gpu.deckhouse.io/class: gpu
  name: kerf.gpu-mps-percent.30-percent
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
          capacity:
            requests:
              sharePercent: '30'
          count: 1
          deviceClassName: gpu-mps-percent
        name: gpu
