# Two whole GPUs on one node. They are free again as soon as the Job's pod ends.
apiVersion: batch/v1
kind: Job
metadata:
  name: two-cards
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: localhost/workload:1
          command: [nvidia-smi, -L]
          resources:
            limits:
              gpu.deckhouse.io/gpu: 2
