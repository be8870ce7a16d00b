# A whole GPU on vfio-pci. The pod shows what a virtual machine's launcher would use: the VFIO nodes and the GPU's address.
apiVersion: gpu.deckhouse.io/v1alpha1
kind: GPUClass
metadata: {name: passthrough}
spec:
  offers: [Whole, VFIO]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: passthrough}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly: {deviceClassName: passthrough}
      config:
        - opaque:
            driver: gpu.deckhouse.io
            parameters:
              apiVersion: resource.gpu.deckhouse.io/v1alpha1
              kind: VfioDeviceConfig
---
apiVersion: v1
kind: Pod
metadata: {name: passthrough}
spec:
  resourceClaims: [{name: card, resourceClaimTemplateName: passthrough}]
  containers:
    - name: main
      image: localhost/workload:1
      command:
        - sh
        - -c
        - |
          trap exit TERM
          find /dev -type c | grep -E 'vfio|iommu|nvidia'
          cat /var/run/kubernetes.io/dra-device-attributes/resourceclaimtemplates/card/gpu/*-metadata.json
          echo
          sleep inf & wait
      resources:
        claims: [{name: card}]
