allowed: false
message: 'config[0] is for the driver gpu.nvidia.com, and would do nothing on class gpu; write driver: gpu.deckhouse.io
  and apiVersion: resource.gpu.deckhouse.io/v1alpha1 in it, and for a share use a class that ends in -mps-percent
  or -ts-percent'
