gates: all
h100s: 8
gpuClasses:
  gpu: {}
