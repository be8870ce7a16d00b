# A limit cannot say a size, so a share always takes a claim.
apiVersion: v1
kind: Pod
metadata: {name: example, namespace: team}
spec:
  containers:
    - name: main
      resources:
        limits: {gpu.deckhouse.io/gpu-mps-percent: "30"}
