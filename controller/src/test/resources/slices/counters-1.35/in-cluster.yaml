# Counters have a slice of their own. An unhealthy GPU keeps only its allocated device, and a class marks its GPUs with a token.
minor: 35
patch: 3
gates: [PARTITIONABLE_DEVICES, CONSUMABLE_CAPACITY, BINDING_CONDITIONS, EXTENDED_RESOURCE]
