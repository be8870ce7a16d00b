- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: red, name: small, uid: uid-small}
  status:
    allocation:
      devices:
        results:
        - {driver: gpu.deckhouse.io, pool: gpus/node-1, request: gpu, device: mig-0000-02-00-0-1g6gb-at3}
