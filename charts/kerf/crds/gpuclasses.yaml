apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gpuclasses.gpu.deckhouse.io
spec:
  group: gpu.deckhouse.io
  scope: Cluster
  names: {kind: GPUClass, plural: gpuclasses, singular: gpuclass, shortNames: [gpuc], categories: [gpu]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Reason, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].reason'}
        - {name: Cards, type: integer, jsonPath: .status.cards}
        - {name: Vendors, type: string, jsonPath: .status.vendors}
        - {name: Features, type: string, jsonPath: '.status.conditions[?(@.type=="FeaturesAvailable")].reason'}
        - {name: Free, type: string, jsonPath: .status.free}
        - {name: Vendor, type: string, jsonPath: .spec.vendor, priority: 1}
        - {name: Type, type: string, jsonPath: .spec.deviceType, priority: 1}
        - {name: Profile, type: string, jsonPath: .spec.nvidia.mig.profile, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A set of GPUs, and the ways in which pods may ask for them.
          type: object
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63
              message: the name becomes a resource name, which may have at most 63 characters
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              description: >-
                Every field is optional. A class that sets deviceType, nvidia.mig.profile or sharing has one resource,
                under its own name. Any other has a resource for each kind of device in offers.
              type: object
              properties:
                vendor:
                  description: >-
                    Only this vendor's GPUs, such as Nvidia, in any letter case. Without it the class covers the chart's
                    defaultVendors, unless it has names, or its selector asks for a vendor or a model.
                  type: string
                  maxLength: 63
                selector:
                  description: Only the GPUs whose PhysicalGPU has these labels.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels:
                      description: Labels that must have these values.
                      type: object
                      maxProperties: 64
                      additionalProperties: {type: string, maxLength: 63}
                    matchExpressions:
                      description: Requirements that must all hold.
                      type: array
                      maxItems: 64
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string, maxLength: 317, description: A label.}
                          operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist], description: How the label relates to the values.}
                          values:
                            description: For In and NotIn.
                            type: array
                            maxItems: 1024
                            items: {type: string, maxLength: 63}
                names:
                  description: Only the PhysicalGPUs of these names.
                  type: array
                  minItems: 1
                  maxItems: 1024
                  items: {type: string, maxLength: 253}
                requirements:
                  description: Only the devices that meet these.
                  type: object
                  properties:
                    minMemory:
                      description: >-
                        The least memory of a GPU; in a class of MIG devices, of the MIG device; and with sharing, of
                        the share. It is compared with the real size, which is a little below the nominal one: an H100
                        80GB has 81559Mi.
                      x-kubernetes-int-or-string: true
                      maxLength: 64
                    minComputeCapability:
                      description: The lowest compute capability, in quotes, such as "9.0".
                      type: string
                      maxLength: 7
                offers:
                  description: >-
                    The kinds of device that a multi-resource class offers; the default is Whole and MIG. MPS and
                    TimeSlicing offer a percent of a GPU and, beside MIG, of a MIG device. VFIO passes whole GPUs to
                    virtual machines: beside Whole for claims that have a VfioDeviceConfig, and otherwise for all.
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: set
                  items: {type: string, enum: [Whole, MIG, MPS, TimeSlicing, VFIO]}
                deviceType:
                  description: >-
                    Physical for whole GPUs. MIG for MIG devices: of the profile if one is given, and otherwise the
                    smallest free one with minMemory. Any for the smallest free MIG device or whole GPU with minMemory.
                  type: string
                  enum: [Physical, MIG, Any, physical, mig, any]
                nvidia:
                  description: What is particular to NVIDIA's GPUs.
                  type: object
                  properties:
                    mig:
                      description: Makes the quantity 1 mean one MIG device.
                      type: object
                      required: [profile]
                      properties:
                        profile:
                          description: Its profile, such as 1g.10gb, in any letter case.
                          type: string
                          maxLength: 32
                mps:
                  description: For a class with MPS in offers or as its sharing.strategy.
                  type: object
                  properties:
                    acrossNamespaces:
                      description: >-
                        By default an MPS device serves one namespace at a time. With true it serves this class's users
                        of all namespaces at once. They then share a /dev/shm and can command each other's MPS daemon.
                      type: boolean
                memoryCap:
                  description: >-
                    Where it can, the driver holds MPS shares and shares asked for by memory to their size. Preferred
                    adds time-sliced percents. Required does too, and shares only the devices that the driver can cap:
                    with NVIDIA, whole GPUs under driver 615 or newer.
                  type: string
                  enum: [Preferred, Required]
                reclaim:
                  description: Warns and then evicts the pods that leave all their devices idle. Without it none is evicted.
                  type: object
                  required: [idleFor]
                  properties:
                    idleFor:
                      description: How long a pod may be idle until it is warned, such as 2h. At least 30s.
                      type: string
                      maxLength: 19
                      x-kubernetes-validations:
                        - rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('30s')
                          message: must be at least 30s, in hours, minutes and seconds such as 1h30m
                    notice:
                      description: The time from the warning to the eviction. At least 10s. The default is a quarter of idleFor, and at most 15m.
                      type: string
                      maxLength: 19
                      x-kubernetes-validations:
                        - rule: self != '' && self.matches('^([0-9]{1,4}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$') && duration(self) >= duration('10s')
                          message: must be at least 10s, in hours, minutes and seconds such as 1h30m
                    allowExemption:
                      description: With true, a pod whose annotation gpu.deckhouse.io/reclaim-exempt is "true" is left alone.
                      type: boolean
                sharing:
                  description: Makes the quantity 1 mean one share of the GPU or MIG device.
                  type: object
                  required: [strategy]
                  properties:
                    strategy: {type: string, enum: [Exclusive, TimeSlicing, MPS], description: How pods share the device.}
                    percent:
                      description: The size of a share. The default is mps.defaultActiveThreadPercentage, or else 25.
                      type: integer
                      minimum: 1
                      maximum: 100
                    timeSlicing:
                      description: For the strategy TimeSlicing.
                      type: object
                      properties:
                        interval: {type: string, enum: [Default, Short, Medium, Long], description: The length of a time slice. For whole GPUs only.}
                    mps:
                      description: For the strategy MPS.
                      type: object
                      properties:
                        defaultActiveThreadPercentage: {type: integer, minimum: 1, maximum: 100, description: 'A cap on threads, if it is below percent.'}
            status:
              description: Written by kerf-controller.
              type: object
              properties:
                observedGeneration: {type: integer, format: int64, description: The generation that this status describes.}
                cards:
                  description: How many GPUs the class covers.
                  type: integer
                vendors:
                  description: Whose GPUs the class covers, or would cover.
                  type: array
                  items: {type: string}
                resources:
                  description: What pods can ask for.
                  type: array
                  items:
                    type: object
                    required: [name, deviceClassName]
                    properties:
                      name: {type: string, description: "The resource name, for a container's limits."}
                      deviceClassName: {type: string, description: 'The DeviceClass, for a claim.'}
                      capacity:
                        description: How much of it the GPUs in service could give if idle, in the unit of a limit, so in bytes for memory.
                        type: integer
                        format: int64
                      free:
                        description: >-
                          How much of it they can give now, a few seconds ago. The names draw on the same GPUs, so
                          their counts do not add up.
                        type: integer
                        format: int64
                free:
                  description: The first twelve names and how much of each is free, for people to read.
                  type: string
                conditions:
                  description: >-
                    Ready; FeaturesAvailable, which names any feature gate that is missing; VendorNames, on the
                    class that serves a vendor's resource names; and Reclaiming, on a class that has reclaim.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, lastTransitionTime]
                    properties:
                      type: {type: string, description: Which condition this is.}
                      status: {type: string, enum: ["True", "False", Unknown], description: Whether it holds.}
                      reason: {type: string, description: 'The cause, for programs.'}
                      message: {type: string, description: 'The cause, for people.'}
                      lastTransitionTime: {type: string, format: date-time, description: When its status last changed.}
