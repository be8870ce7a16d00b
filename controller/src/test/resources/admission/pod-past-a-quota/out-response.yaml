allowed: false
message: gpu.deckhouse.io/gpu is a name for the same GPUs, and is not counted by requests.nvidia.com/gpu=1 of ResourceQuota
  gpus; an administrator must also set the quota key requests.gpu.deckhouse.io/gpu
