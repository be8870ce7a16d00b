# The node of counters-1.35 in a large fleet. It is not partitionable, and at first withdraws the GPU that a claim has cut.
minor: 36
patch: 3
gates: [PARTITIONABLE_DEVICES, CONSUMABLE_CAPACITY, BINDING_CONDITIONS, EXTENDED_RESOURCE, DEVICE_TAINTS]
partitionable: false
