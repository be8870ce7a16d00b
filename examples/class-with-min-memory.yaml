# With no profile, the class means the smallest free partition that is large enough, on any model of GPU.
apiVersion: gpu.deckhouse.io/v1alpha1
kind: GPUClass
metadata:
  name: at-least-16gi
spec:
  deviceType: MIG
  requirements:
    minMemory: 16Gi
---
apiVersion: v1
kind: Pod
metadata:
  name: class-with-min-memory
spec:
  containers:
    - name: main
      image: localhost/workload:1
      command: [sh, -c, "trap exit TERM; nvidia-smi -L; sleep inf & wait"]
      resources:
        limits:
          gpu.deckhouse.io/at-least-16gi: 1
