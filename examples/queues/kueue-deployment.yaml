# With kueue-queues.yaml: Kueue admits each replica by itself, and takes back the GPU that `serving` has lent.
# On the template route this needs kueue-config.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: serve
  labels:
    kueue.x-k8s.io/queue-name: serving
spec:
  selector:
    matchLabels: {app: serve}
  template:
    metadata:
      labels: {app: serve}
    spec:
      containers:
        - name: main
          image: localhost/workload:1
          command: [sh, -c, "trap exit TERM; nvidia-smi -L; sleep inf & wait"]
          resources:
            limits:
              gpu.deckhouse.io/gpu: 1
