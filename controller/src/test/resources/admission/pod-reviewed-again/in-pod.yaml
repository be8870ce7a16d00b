# Another webhook has added an init container since Kerf swapped the limit.
apiVersion: v1
kind: Pod
metadata: {name: example, namespace: team}
spec:
  resourceClaims:
    - {name: gpu-0, resourceClaimTemplateName: kerf.gpu.x2}
  initContainers:
    - name: injected
      resources:
        limits: {gpu.deckhouse.io/gpu: "1"}
  containers:
    - name: main
      resources:
        claims: [{name: gpu-0}]
