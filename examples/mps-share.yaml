# A class that also offers shares, and a pod that gets 30% of one GPU's threads and memory through MPS.
apiVersion: gpu.deckhouse.io/v1alpha1
kind: GPUClass
metadata: {name: shared}
spec:
  offers: [Whole, MIG, MPS, TimeSlicing]
---
apiVersion: v1
kind: Pod
metadata: {name: mps-share}
spec:
  containers:
    - name: main
      image: localhost/workload:1
      command: [cuda-probe, --show, --hold, forever]
      resources:
        limits: {gpu.deckhouse.io/shared-mps-percent: 30}
