- apiVersion: gpu.deckhouse.io/v1alpha1
  kind: GPUClass
  metadata: {name: gpu, uid: uid-gpu, generation: 1}
  spec: {}
- apiVersion: gpu.deckhouse.io/v1alpha1
  kind: GPUClass
  metadata: {name: large, uid: uid-large, generation: 1}
  spec:
    vendor: nvidia
    requirements: {minMemory: 20Gi, minComputeCapability: '8.0'}
