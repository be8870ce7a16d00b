gates: all
h100s: 2
gpuClasses:
  gpu: {}
tolerations:
  - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
