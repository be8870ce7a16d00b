allowed: false
message: a claim for 30 of gpu.deckhouse.io/gpu-mps-percent is not counted by requests.gpu.deckhouse.io/gpu-mps-percent=100
  of ResourceQuota gpus; an administrator must also set the quota key gpu-mps-percent.deviceclass.resource.k8s.io/devices,
  to 3 or less
