# The scheduler knows each resource by one spelling.
apiVersion: v1
kind: Pod
metadata: {name: example, namespace: team}
spec:
  containers:
    - name: main
      resources:
        limits: {gpu.deckhouse.io/gpu-1g.10gb: "2"}
