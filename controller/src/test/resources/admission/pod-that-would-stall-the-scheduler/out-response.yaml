allowed: false
message: the pod asks for 14 of gpu.deckhouse.io/gpu-1g10gb; on a node that is just short of that, the scheduler
  would try so many combinations that every other pod would wait; ask for at most 7 in one pod, or for a larger
  device
