# Device Plugin mode, with a sharing group for each of three node pools. Other nodes give out whole GPUs.
dra:
  enabled: false
devicePlugin:
  groups:
    - {name: notebooks, nodeSelector: {pool: notebooks}, sharing: TimeSlicing, replicas: 4}
    - {name: serving, nodeSelector: {pool: serving}, sharing: MPS, replicas: 5}
    - {name: inference, nodeSelector: {pool: inference}, sharing: MIG, migLayout: all-balanced}
  # Files in the format of NVIDIA's plugin. A node picks one by the label nvidia.com/device-plugin.config,
  # and one that has neither the label nor a group takes the file called default.
  config:
    map:
      default: |
        version: v1
      plain: |
        version: v1
        flags:
          migStrategy: none
