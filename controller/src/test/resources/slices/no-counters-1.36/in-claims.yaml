- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: red, name: half, uid: uid-half}
  status:
    allocation:
      devices:
        results:
        - {driver: gpu.deckhouse.io, pool: gpus/node-1, request: gpu, device: mig-0000-01-00-0-2g12gb-at2}
