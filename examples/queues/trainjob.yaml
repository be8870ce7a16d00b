# Two nodes of two GPUs for Kubeflow Trainer 2, by either route. In Device Plugin mode, write `nvidia.com/gpu`.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: train
  # To queue it in Kueue, which then counts it as a Job:
  # labels: {kueue.x-k8s.io/queue-name: research}
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    command: [nvidia-smi, -L]
    numNodes: 2
    # Trainer takes any resource with `gpu` in its name for a number of GPUs, a percent too, and no other.
    numProcPerNode: 2
    resourcesPerNode:
      limits:
        gpu.deckhouse.io/gpu: 2
