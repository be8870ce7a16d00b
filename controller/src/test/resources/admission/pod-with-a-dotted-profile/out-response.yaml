allowed: true
warnings:
- 'container "main" asks for 2 MIG partitions: NCCL cannot span them; for one job, ask for a larger one or whole
  GPUs'
