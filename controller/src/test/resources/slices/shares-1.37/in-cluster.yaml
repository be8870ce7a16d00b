# The node of shares-1.36 after an upgrade: counters guard the shares, and only MPS has a gate.
minor: 37
patch: 0
gates: [PARTITIONABLE_DEVICES, CONSUMABLE_CAPACITY, BINDING_CONDITIONS, EXTENDED_RESOURCE, DEVICE_TAINTS]
