# Written for NVIDIA's device plugin. On A30s they run as they are: see docs/use/usage.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: card
  labels: {app: card}
spec:
  template:
    metadata:
      labels: {app: card}
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: localhost/workload:1
          command: [nvidia-smi, -L]
          resources:
            limits:
              nvidia.com/gpu: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: partitions
  labels: {app: partitions}
spec:
  replicas: 2
  selector:
    matchLabels: {app: partitions}
  template:
    metadata:
      labels: {app: partitions}
    spec:
      containers:
        - name: main
          image: localhost/workload:1
          command: [sh, -c, "trap exit TERM; nvidia-smi -L; sleep inf & wait"]
          resources:
            limits:
              nvidia.com/mig-1g.6gb: 2
