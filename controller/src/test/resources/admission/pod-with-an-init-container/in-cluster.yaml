gates: all
h100s: 4
gpuClasses:
  gpu: {}
