# Beside a GPU Operator that runs the driver in a container. Untried: written from the operator's documentation.
#
# In the operator's own values, set devicePlugin.enabled, gfd.enabled and migManager.enabled to false.
# Under containerd 1.7, turn NRI on, as nodePreparation.enabled does.
node:
  driverRoot: /run/nvidia/driver
  # The operator sets this label on the nodes that have NVIDIA's GPUs.
  nodeSelector:
    nvidia.com/gpu.present: "true"
