# Two GPUs that NVLink joins, on nodes that have several groups, such as PCIe GPUs bridged in pairs. With
# DRAPartitionableDevices on, a constraint finds a pair only in the group of the first free GPU; this tries each in turn.
# List your nodes' groups, eight at most. Each is `nvswitch`, or the lowest address among its cards:
#   kubectl get physicalgpus -o custom-columns=NAME:.metadata.name,GROUP:.status.currentState.linkGroup
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: nvlink-pair-by-group
spec:
  spec:
    devices:
      requests:
        - name: cards
          firstAvailable:
            - name: first-bridge
              deviceClassName: gpu
              count: 2
              selectors:
                - cel: {expression: 'device.attributes["gpu.deckhouse.io"].nvlinkGroup == "0000-3a-00-0"'}
            - name: second-bridge
              deviceClassName: gpu
              count: 2
              selectors:
                - cel: {expression: 'device.attributes["gpu.deckhouse.io"].nvlinkGroup == "0000-9a-00-0"'}
            - name: switch
              deviceClassName: gpu
              count: 2
              selectors:
                - cel: {expression: 'device.attributes["gpu.deckhouse.io"].nvlinkGroup == "nvswitch"'}
---
apiVersion: v1
kind: Pod
metadata:
  name: nvlink-pair-by-group
spec:
  resourceClaims:
    - name: cards
      resourceClaimTemplateName: nvlink-pair-by-group
  containers:
    - name: main
      image: localhost/workload:1
      command: [sh, -c, "trap exit TERM; nvidia-smi -L; sleep inf & wait"]
      resources:
        claims:
          - name: cards
