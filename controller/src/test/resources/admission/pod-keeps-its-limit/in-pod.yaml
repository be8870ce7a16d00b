# The scheduler serves the limit by itself, so the pod only gets its tolerations.
apiVersion: v1
kind: Pod
metadata: {name: example, namespace: team}
spec:
  containers:
    - name: main
      resources:
        limits: {gpu.deckhouse.io/gpu: "1"}
