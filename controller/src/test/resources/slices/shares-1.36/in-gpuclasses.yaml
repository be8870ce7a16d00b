- apiVersion: gpu.deckhouse.io/v1alpha1
  kind: GPUClass
  metadata: {name: gpu, uid: uid-gpu, generation: 1}
  spec:
    offers: [Whole, MPS, TimeSlicing]
