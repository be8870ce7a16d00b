apiVersion: v2
name: kerf
description: A GPU driver for Kubernetes that gives each pod a whole GPU, a partition cut on demand, or a percent of either
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
keywords: [gpu, dra, mig, nvidia]
annotations:
  licenses: Apache-2.0
