# Two teams in one cohort. Each borrows the other's idle GPUs, and takes its own back by preemption.
# A flavour is a kind of node: label yours, or put the labels of your node groups here.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: reserved
spec:
  nodeLabels: {capacity: reserved}
  # If you list nodeTaints, tolerate them here: Kueue looks at a Job before Kerf adds tolerations to its pods.
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: spot
spec:
  nodeLabels: {capacity: spot}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: research
spec:
  cohortName: gpus
  namespaceSelector: {}
  preemption:
    withinClusterQueue: LowerPriority
    reclaimWithinCohort: Any
    # Without this, a job that needs to borrow preempts nothing.
    borrowWithinCohort: {policy: LowerPriority}
  resourceGroups:
    # Kueue holds back whatever asks for a name that is not listed, such as cpu or another profile.
    - coveredResources: [gpu.deckhouse.io/gpu, gpu.deckhouse.io/gpu-1g10gb, gpu.deckhouse.io/gpu-ts-percent]
      flavors:
        - name: reserved
          resources:
            - {name: gpu.deckhouse.io/gpu, nominalQuota: 1, borrowingLimit: 1}
            - {name: gpu.deckhouse.io/gpu-1g10gb, nominalQuota: 0}
            - {name: gpu.deckhouse.io/gpu-ts-percent, nominalQuota: 0}
        # These add up as if they were separate hardware, so leave a GPU for each: one to cut, and one to share.
        - name: spot
          resources:
            - {name: gpu.deckhouse.io/gpu, nominalQuota: 0}
            - {name: gpu.deckhouse.io/gpu-1g10gb, nominalQuota: 7}
            - {name: gpu.deckhouse.io/gpu-ts-percent, nominalQuota: 100}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: serving
spec:
  cohortName: gpus
  namespaceSelector: {}
  preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any}
  resourceGroups:
    - coveredResources: [gpu.deckhouse.io/gpu]
      flavors:
        - name: reserved
          resources:
            - {name: gpu.deckhouse.io/gpu, nominalQuota: 1}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: research
spec:
  clusterQueue: research
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: serving
spec:
  clusterQueue: serving
---
# Kueue preempts by this. The scheduler would not, whatever a pod's own priority.
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata:
  name: urgent
value: 1000
