gates: all
h100s: 2
gpuClasses:
  gpu: {}
quotas:
  - metadata: {name: gpus}
    spec:
      hard: {requests.nvidia.com/gpu: 1}
