# Without DRAExtendedResource the limit becomes a claim.
apiVersion: v1
kind: Pod
metadata: {name: example, namespace: team}
spec:
  containers:
    - name: main
      resources:
        limits: {gpu.deckhouse.io/gpu: "2", cpu: "4"}
