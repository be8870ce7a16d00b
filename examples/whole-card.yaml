# One whole GPU from the class `gpu`, which the chart ships.
apiVersion: v1
kind: Pod
metadata:
  name: whole-card
spec:
  containers:
    - name: main
      image: localhost/workload:1
      command: [sh, -c, "trap exit TERM; nvidia-smi -L; sleep inf & wait"]
      resources:
        limits:
          gpu.deckhouse.io/gpu: 1
