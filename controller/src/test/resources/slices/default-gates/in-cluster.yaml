# Without counters there are only whole GPUs and the MIG devices that exist. A GPU that a pod has from the device plugin is left out.
minor: 34
patch: 3
gates: []
