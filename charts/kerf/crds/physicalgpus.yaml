apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: physicalgpus.gpu.deckhouse.io
spec:
  group: gpu.deckhouse.io
  scope: Cluster
  names: {kind: PhysicalGPU, plural: physicalgpus, singular: physicalgpu, shortNames: [pgpu], categories: [gpu]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Node, type: string, jsonPath: .status.nodeInfo.nodeName}
        - {name: Model, type: string, jsonPath: .status.capabilities.productName}
        - {name: MiB, type: integer, jsonPath: .status.capabilities.memoryMiB}
        - {name: Managed, type: string, jsonPath: '.status.conditions[?(@.type=="Managed")].status'}
        - {name: Driver, type: string, jsonPath: '.status.conditions[?(@.type=="DriverReady")].status'}
        - {name: Healthy, type: string, jsonPath: '.status.conditions[?(@.type=="HardwareHealthy")].status'}
        - {name: Host, type: string, jsonPath: '.status.conditions[?(@.type=="HostReady")].status'}
        - {name: Cordoned, type: string, jsonPath: '.metadata.labels.gpu\.deckhouse\.io/cordoned'}
        - {name: MIG, type: boolean, jsonPath: .status.currentState.partitioned}
        - {name: Layout, type: string, jsonPath: .status.summary.layout}
        - {name: Holders, type: string, jsonPath: .status.summary.namespaces}
        - {name: Claims, type: string, jsonPath: .status.summary.claims, priority: 1}
        - {name: Version, type: string, jsonPath: .status.currentState.driverVersion, priority: 1}
        - {name: UUID, type: string, jsonPath: .status.currentState.uuid, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: One GPU. Its node creates it and writes its status; add labels to select it in a GPUClass.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec: {type: object, description: Empty.}
            status:
              description: Written by the GPU's kerf-node.
              type: object
              required: [nodeInfo, pciInfo]
              properties:
                nodeInfo:
                  description: The node that has the GPU.
                  type: object
                  required: [nodeName]
                  properties:
                    nodeName: {type: string, description: Its name.}
                pciInfo:
                  description: What the PCI bus says, which needs no driver.
                  type: object
                  required: [address, classCode, vendorID, deviceID, numaNode, pcieRoot]
                  properties:
                    address: {type: string, pattern: '^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$', description: 'Such as 0000:18:00.0.'}
                    classCode: {type: string, description: 'The PCI class, in hexadecimal.'}
                    vendorID: {type: string, description: Such as 10de.}
                    deviceID: {type: string, description: Such as 2330.}
                    numaNode: {type: integer, format: int32, description: 'The NUMA node, or -1 where the machine does not say.'}
                    pcieRoot: {type: string, description: The PCIe root complex above the GPU.}
                capabilities:
                  description: What the GPU is. The last known value is kept while its driver does not answer.
                  type: object
                  required: [productName, architecture, computeAPI, memoryMiB, mpsClients]
                  properties:
                    productName: {type: string, description: Such as NVIDIA H100 80GB HBM3.}
                    architecture: {type: string, description: Such as Hopper.}
                    computeAPI: {type: string, description: Such as CUDA.}
                    computeCapability: {type: string, description: Such as 9.0.}
                    memoryMiB: {type: integer, format: int64, minimum: 0, description: The GPU's memory.}
                    strategies:
                      description: The ways in which the GPU and its MIG devices can be shared.
                      type: array
                      items: {type: string, enum: [MPS, TimeSlicing]}
                    mpsClients: &clients
                      description: How many processes MPS serves on it at once.
                      type: integer
                      minimum: 0
                      maximum: 999
                    driverMemoryCap:
                      description: >-
                        Present if the driver, on this host, can hold a share of the whole GPU to its memory: for the
                        shares that ask, or for all.
                      type: string
                      enum: [OnRequest, Always]
                    partitionSupport:
                      description: Absent if the GPU has no MIG.
                      type: object
                      properties:
                        uniform:
                          description: True if a mode cuts the whole GPU into equal partitions. Each profile is then a mode, which only a layout changes.
                          type: boolean
                        profiles:
                          description: The MIG profiles.
                          type: array
                          maxItems: 32
                          items:
                            type: object
                            required: [name, memoryMiB, multiprocessors, size, starts, mpsClients]
                            properties:
                              name: &profile
                                description: A MIG profile, such as 1g.10gb.
                                type: string
                                pattern: '^[1-9][0-9]?g\.[1-9][0-9]{0,3}gb(\+me|\+me\.all|-me|\+gfx)?$'
                              memoryMiB: {type: integer, format: int64, minimum: 0, description: The memory of such a MIG device.}
                              multiprocessors: {type: integer, format: int32, description: How many SMs it has.}
                              mpsClients: *clients
                              size: {type: integer, minimum: 1, maximum: 999, description: How many memory slices it takes.}
                              starts:
                                description: The memory slices at which it may begin.
                                type: array
                                maxItems: 32
                                items: &start {type: integer, minimum: 0, maximum: 999, description: The memory slice at which it begins.}
                              engines:
                                description: Parts of which the GPU has one, and which such a MIG device takes.
                                type: array
                                items: {type: string}
                currentState:
                  description: What the driver reports now.
                  type: object
                  required: [uuid, driverVersion, linkGroup, partitioned]
                  properties:
                    uuid: {type: string, description: The GPU's UUID.}
                    driverVersion: {type: string, description: Such as 580.105.08.}
                    linkGroup: {type: string, description: Equal for the node's GPUs that NVLink joins.}
                    partitioned: {type: boolean, description: Whether MIG mode is on.}
                    fixedPartitions:
                      description: The MIG devices that a layout or an administrator made, which outlast their pods.
                      type: array
                      items:
                        type: object
                        required: [slot]
                        properties:
                          slot: &slot
                            description: The MIG device's placement.
                            type: object
                            required: [profile, start]
                            properties:
                              profile: *profile
                              start: *start
                          uuid: {type: string, description: Its UUID. Absent if it cannot serve as one device.}
                    sickPartitions:
                      description: The MIG devices with a fault of their own, and those that a uniform mode should have and lacks. Nothing that overlaps one is offered.
                      type: array
                      items:
                        type: object
                        required: [slot, reason, message]
                        properties:
                          slot: *slot
                          reason: {type: string, description: 'The fault, for programs.'}
                          message: {type: string, description: 'The fault, for people.'}
                holders:
                  description: The claims that the node has prepared on this GPU.
                  type: array
                  items:
                    type: object
                    required: [device, namespace, claim, claimUID]
                    properties:
                      device:
                        description: The device's name in its ResourceSlice.
                        type: string
                        pattern: '^(gpu-[0-9a-f]{4,8}(-[0-9a-f]{2}){2}-[0-7]|mig-[0-9a-f]{4,8}(-[0-9a-f]{2}){2}-[0-7]-[1-9][0-9]?g[1-9][0-9]{0,3}gb(-me|-me-all|-nome|-gfx)?-at[0-9]{1,3})(-mps|-ts)?$'
                      namespace: {type: string, description: The claim's namespace.}
                      claim: {type: string, description: The claim's name.}
                      claimUID: {type: string, description: The claim's UID.}
                      partitionUUID: {type: string, description: The MIG device's UUID. Absent for a whole GPU.}
                      memoryCap:
                        description: >-
                          What holds it to its memory. Hardware: it has the device to itself. Driver: the driver counts
                          all of its processes together. Process: each process has a limit, which it can lift. None:
                          nothing. Of several shares, this is the weakest.
                        type: string
                        enum: [Hardware, Driver, Process, None]
                      shares:
                        description: The claim's shares of a shared device.
                        type: array
                        items:
                          type: object
                          required: [request, memoryMiB, memoryCap]
                          properties:
                            request: {type: string, description: The claim's request. Empty in Device Plugin mode.}
                            memoryMiB: {type: integer, format: int64, minimum: 0, description: 'Its size, or 0 for a replica that has none.'}
                            memoryCap: {type: string, enum: [Hardware, Driver, Process, None], description: What holds it to that.}
                summary:
                  description: For people to read. Programs should read holders and currentState.
                  type: object
                  properties:
                    layout:
                      description: >-
                        The GPU's memory from left to right, four characters for each memory slice. "." is free, "="
                        held by one claim, "~" shared, "-" an idle fixed MIG device, and "!" an unhealthy one.
                      type: string
                    namespaces: {type: string, description: "The holders' namespaces, with how many claims each has."}
                    claims: {type: string, description: 'The first eight holders, in the order of the layout.'}
                conditions:
                  description: >-
                    The GPU is offered while Managed, DriverReady and HardwareHealthy are true. While ModeSwitchable is
                    false, only what its present mode allows is offered. HostReady tells what the host's set-up lacks.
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
