apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata:
  name: example
  namespace: team
  labels:
    gpu.deckhouse.io/quota-review: required
spec:
  devices:
    requests:
    - name: gpu
      exactly:
        deviceClassName: gpu-mps-percent
        capacity:
          requests:
            sharePercent: '25'
        selectors:
        - cel:
            expression: device.attributes["gpu.deckhouse.io"].?mpsTenant.orValue("") in ["", "team", "*gpu"]
