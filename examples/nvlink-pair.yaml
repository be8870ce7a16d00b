# Two GPUs that NVLink joins. The pod waits rather than take two that are not joined.
# On nodes with several groups and DRAPartitionableDevices on, use nvlink-pair-by-group.yaml.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: nvlink-pair
spec:
  spec:
    devices:
      requests:
        - name: cards
          exactly:
            deviceClassName: gpu
            count: 2
      constraints:
        - matchAttribute: gpu.deckhouse.io/nvlinkGroup
---
apiVersion: v1
kind: Pod
metadata:
  name: nvlink-pair
spec:
  resourceClaims:
    - name: cards
      resourceClaimTemplateName: nvlink-pair
  containers:
    - name: main
      image: localhost/workload:1
      command: [sh, -c, "trap exit TERM; nvidia-smi -L; sleep inf & wait"]
      resources:
        claims:
          - name: cards
