# Counters share the slice with the devices, among placeholders. The GPU that has a MIG device comes first.
minor: 34
patch: 3
gates: [PARTITIONABLE_DEVICES, CONSUMABLE_CAPACITY, BINDING_CONDITIONS, EXTENDED_RESOURCE]
