# Four shares of this size would be more than 100 percent.
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: example, namespace: team}
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu-mps-percent
          capacity: {requests: {sharePercent: "30"}}
