# The init container borrows one of the three GPUs, and sees only that.
apiVersion: v1
kind: Pod
metadata: {name: example, namespace: team}
spec:
  initContainers:
    - name: download
      resources:
        limits: {gpu.deckhouse.io/gpu: "1"}
  containers:
    - name: main
      resources:
        limits: {gpu.deckhouse.io/gpu: "3"}
