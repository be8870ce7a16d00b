- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: red, name: running, uid: uid-running}
  status:
    allocation:
      devices:
        results:
        - driver: gpu.deckhouse.io
          pool: gpus/node-1
          request: gpu
          device: gpu-0000-01-00-0-mps
          consumedCapacity: {sharePercent: '30'}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: blue, name: waiting, uid: uid-waiting}
  status:
    allocation:
      devices:
        results:
        - driver: gpu.deckhouse.io
          pool: gpus/node-1
          request: gpu
          device: gpu-0000-02-00-0-mps
          consumedCapacity: {sharePercent: '50'}
          bindingConditions: [gpu.deckhouse.io/ShareGranted]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: red, name: whole, uid: uid-whole}
  status:
    allocation:
      devices:
        results:
        - {driver: gpu.deckhouse.io, pool: gpus/node-1, request: gpu, device: gpu-0000-03-00-0}
