# A GPU and an RDMA card below the same PCIe root, as GPUDirect RDMA wants them. The network card comes from a DRA driver
# of its own, which must publish resource.kubernetes.io/pcieRoot: put that driver's DeviceClass in place of `rdma`.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: rdma-pair
spec:
  spec:
    devices:
      requests:
        # The GPU comes first: the scheduler does not try a GPU again once a constraint has ruled it out.
        - name: gpu
          exactly:
            deviceClassName: gpu
        - name: nic
          exactly:
            deviceClassName: rdma
      constraints:
        - requests: [gpu, nic]
          matchAttribute: resource.kubernetes.io/pcieRoot
---
apiVersion: v1
kind: Pod
metadata:
  name: rdma-pair
spec:
  resourceClaims:
    - name: pair
      resourceClaimTemplateName: rdma-pair
  containers:
    - name: main
      image: localhost/workload:1
      command: [sh, -c, "trap exit TERM; nvidia-smi -L; sleep inf & wait"]
      resources:
        claims:
          - name: pair
