# The quota limits the same GPUs under another name.
apiVersion: v1
kind: Pod
metadata: {name: example, namespace: team}
spec:
  containers:
    - name: main
      resources:
        limits: {gpu.deckhouse.io/gpu: "1"}
