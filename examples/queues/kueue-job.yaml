# With kueue-queues.yaml: it takes the GPU of `research`, and borrows that of `serving`.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels:
    kueue.x-k8s.io/queue-name: research
    # To preempt others of this queue:
    # kueue.x-k8s.io/priority-class: urgent
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: localhost/workload:1
          command: [sh, -c, "trap 'exit 1' TERM; nvidia-smi -L; sleep 600 & wait"]
          resources:
            limits:
              gpu.deckhouse.io/gpu: 2
