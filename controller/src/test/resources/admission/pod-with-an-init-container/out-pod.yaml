apiVersion: v1
kind: Pod
metadata:
  name: example
  namespace: team
spec:
  initContainers:
  - name: download
    resources:
      limits: {}
      claims:
      - name: gpu-0
  containers:
  - name: main
    resources:
      limits: {}
      claims:
      - name: gpu-0
      - name: gpu-1
  resourceClaims:
  - name: gpu-0
    resourceClaimTemplateName: kerf.gpu.x1
  - name: gpu-1
    resourceClaimTemplateName: kerf.gpu.x2
