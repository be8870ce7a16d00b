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
            spec: {type: object}
            status:
              type: object
              required: [nodeInfo, pciInfo]
              properties:
                nodeInfo:
                  type: object
                  required: [nodeName]
                  properties:
                    nodeName: {type: string}
                pciInfo:
                  type: object
                  required: [address, classCode, vendorID, deviceID, numaNode, pcieRoot]
                  properties:
                    address: {type: string, pattern: '^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]$'}
                    classCode: {type: string}
                    vendorID: {type: string}
                    deviceID: {type: string}
                    numaNode: {type: integer, format: int32, description: -1 where the machine does not say.}
                    pcieRoot: {type: string}
                capabilities:
                  description: What the GPU is. The last known value is kept while its driver does not answer.
                  type: object
                  required: [productName, architecture, computeAPI, memoryMiB, mpsClients]
                  properties:
                    productName: {type: string}
                    architecture: {type: string}
                    computeAPI: {type: string}
                    computeCapability: {type: string}
                    memoryMiB: {type: integer, format: int64, minimum: 0}
                    strategies:
                      description: The ways in which the GPU and its partitions can be shared.
                      type: array
                      items: {type: string, enum: [MPS, TimeSlicing]}
                    mpsClients: &clients
                      description: How many processes MPS serves on it at once.
                      type: integer
                      minimum: 0
                      maximum: 999
                    partitionSupport:
                      description: Absent if the GPU cannot be partitioned.
                      type: object
                      properties:
                        profiles:
                          type: array
                          maxItems: 32
                          items:
                            type: object
                            required: [name, memoryMiB, multiprocessors, size, starts, mpsClients]
                            properties:
                              name: &profile
                                type: string
                                pattern: '^[1-9][0-9]?g\.[1-9][0-9]{0,3}gb(\+me|\+me\.all|-me|\+gfx)?$'
                              memoryMiB: {type: integer, format: int64, minimum: 0}
                              multiprocessors: {type: integer, format: int32}
                              mpsClients: *clients
                              size: {type: integer, minimum: 1, maximum: 999, description: In memory slices.}
                              starts:
                                description: The memory slices at which such a partition may begin.
                                type: array
                                maxItems: 32
                                items: &start {type: integer, minimum: 0, maximum: 999}
                              engines:
                                description: Parts of which the GPU has one, and which such a partition takes.
                                type: array
                                items: {type: string}
                currentState:
                  type: object
                  required: [uuid, driverVersion, linkGroup, partitioned]
                  properties:
                    uuid: {type: string}
                    driverVersion: {type: string}
                    linkGroup: {type: string, description: Equal for the node's GPUs that NVLink joins.}
                    partitioned: {type: boolean, description: Whether MIG mode is on.}
                    fixedPartitions:
                      description: The partitions that Kerf did not make, and never destroys.
                      type: array
                      items:
                        type: object
                        required: [slot]
                        properties:
                          slot: &slot
                            type: object
                            required: [profile, start]
                            properties:
                              profile: *profile
                              start: *start
                          uuid: {type: string, description: Absent if it cannot serve as one device.}
                    sickPartitions:
                      description: The partitions with a fault of their own. Nothing that overlaps one is offered.
                      type: array
                      items:
                        type: object
                        required: [slot, reason, message]
                        properties:
                          slot: *slot
                          reason: {type: string}
                          message: {type: string}
                holders:
                  description: The claims that the node has prepared on this GPU.
                  type: array
                  items:
                    type: object
                    required: [device, namespace, claim, claimUID]
                    properties:
                      device:
                        type: string
                        pattern: '^(gpu-[0-9a-f]{4,8}(-[0-9a-f]{2}){2}-[0-7]|mig-[0-9a-f]{4,8}(-[0-9a-f]{2}){2}-[0-7]-[1-9][0-9]?g[1-9][0-9]{0,3}gb(-me|-me-all|-nome|-gfx)?-at[0-9]{1,3})(-mps|-ts)?$'
                      namespace: {type: string}
                      claim: {type: string}
                      claimUID: {type: string}
                      partitionUUID: {type: string, description: Absent for a whole GPU.}
                summary:
                  description: For people to read. Programs should read holders and currentState.
                  type: object
                  properties:
                    layout:
                      description: >-
                        The GPU's memory from left to right, four characters for each slice. "." is free, "=" held by
                        one claim, "~" shared, "-" an idle partition that Kerf did not make, and "!" a sick one.
                      type: string
                    namespaces: {type: string, description: 'Those of the holders, with how many claims each has.'}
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
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
