# Only a controller can judge its size, and the label says that one has.
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: example, namespace: team}
spec:
  devices:
    requests:
      - name: gpu
        exactly:
          deviceClassName: gpu-mps-percent
          capacity: {requests: {sharePercent: "25"}}
