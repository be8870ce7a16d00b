# One GPU is shared by MPS, on one a first share waits, one is held whole, and one is idle.
minor: 36
patch: 2
gates: [PARTITIONABLE_DEVICES, CONSUMABLE_CAPACITY, BINDING_CONDITIONS, EXTENDED_RESOURCE, DEVICE_TAINTS]
