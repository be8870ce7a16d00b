gates: all
h100s: 2
gpuClasses:
  gpu: {offers: [Whole, MIG, MPS]}
quotas:
  - metadata: {name: gpus}
    spec:
      hard: {requests.gpu.deckhouse.io/gpu-mps-percent: 100, gpu-mps-percent.deviceclass.resource.k8s.io/devices: 4}
