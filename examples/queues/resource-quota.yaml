# Two GPUs for a namespace, however its pods ask for this name. Kerf refuses the GPUs' other names there.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: gpus
spec:
  hard:
    requests.gpu.deckhouse.io/gpu: 2
