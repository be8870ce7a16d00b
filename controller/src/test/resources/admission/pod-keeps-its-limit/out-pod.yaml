apiVersion: v1
kind: Pod
metadata:
  name: example
  namespace: team
spec:
  containers:
  - name: main
    resources:
      limits:
        gpu.deckhouse.io/gpu: '1'
      requests:
        gpu.deckhouse.io/gpu: '1'
  tolerations:
  - key: nvidia.com/gpu
    operator: Exists
    effect: NoSchedule
