# One step on a partition, then one on a GPU. Argo creates bare pods, so either route serves them.
# In Device Plugin mode, write NVIDIA's names.
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  generateName: gpus-
spec:
  entrypoint: both
  # To queue each step in Kueue, which then counts it as a bare pod:
  # podMetadata: {labels: {kueue.x-k8s.io/queue-name: research}}
  templates:
    - name: both
      steps:
        - - {name: prepare, template: on-a-partition}
        - - {name: train, template: on-a-card}
    - name: on-a-partition
      container:
        image: localhost/workload:1
        command: [nvidia-smi, -L]
        resources:
          limits:
            gpu.deckhouse.io/gpu-1g10gb: 1
    - name: on-a-card
      container:
        image: localhost/workload:1
        command: [nvidia-smi, -L]
        resources:
          limits:
            gpu.deckhouse.io/gpu: 1
