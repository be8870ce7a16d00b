# Written by release 6dc83f3. Pods that wait name these, and a stored one with another spec is refused.
- apiVersion: "resource.k8s.io/v1"
  kind: "ResourceClaimTemplate"
  metadata:
    labels:
      gpu.deckhouse.io/class: "gpu"
    name: "kerf.gpu.x2"
    ownerReferences:
    - apiVersion: "gpu.deckhouse.io/v1alpha1"
      kind: "GPUClass"
      controller: true
      name: "gpu"
      uid: "uid-gpu"
  spec:
    spec:
      devices:
        requests:
        - exactly:
            allocationMode: "ExactCount"
            count: 2
            deviceClassName: "gpu"
          name: "gpu"
- apiVersion: "resource.k8s.io/v1"
  kind: "ResourceClaimTemplate"
  metadata:
    labels:
      gpu.deckhouse.io/class: "gpu"
    name: "kerf.gpu-1g10gb-me.x1"
    ownerReferences:
    - apiVersion: "gpu.deckhouse.io/v1alpha1"
      kind: "GPUClass"
      controller: true
      name: "gpu"
      uid: "uid-gpu"
  spec:
    spec:
      devices:
        requests:
        - exactly:
            allocationMode: "ExactCount"
            count: 1
            deviceClassName: "gpu-1g10gb-me"
          name: "gpu"
- apiVersion: "resource.k8s.io/v1"
  kind: "ResourceClaimTemplate"
  metadata:
    labels:
      gpu.deckhouse.io/class: "gpu"
    name: "kerf.gpu.3-to-4-of-7"
    ownerReferences:
    - apiVersion: "gpu.deckhouse.io/v1alpha1"
      kind: "GPUClass"
      controller: true
      name: "gpu"
      uid: "uid-gpu"
  spec:
    spec:
      devices:
        requests:
        - exactly:
            allocationMode: "ExactCount"
            count: 1
            deviceClassName: "gpu"
            selectors:
            - cel:
                expression: "device.attributes[\"gpu.deckhouse.io\"].ordinal >= 2\
                  \ && device.attributes[\"gpu.deckhouse.io\"].ordinalFromEnd >= 4"
          name: "gpu-2"
        - exactly:
            allocationMode: "ExactCount"
            count: 1
            deviceClassName: "gpu"
            selectors:
            - cel:
                expression: "device.attributes[\"gpu.deckhouse.io\"].ordinal >= 3\
                  \ && device.attributes[\"gpu.deckhouse.io\"].ordinalFromEnd >= 3"
          name: "gpu-3"
- apiVersion: "resource.k8s.io/v1"
  kind: "ResourceClaimTemplate"
  metadata:
    labels:
      gpu.deckhouse.io/class: "gpu"
    name: "kerf.gpu.x3-in-pairs"
    ownerReferences:
    - apiVersion: "gpu.deckhouse.io/v1alpha1"
      kind: "GPUClass"
      controller: true
      name: "gpu"
      uid: "uid-gpu"
  spec:
    spec:
      devices:
        requests:
        - exactly:
            allocationMode: "ExactCount"
            count: 2
            deviceClassName: "gpu"
            selectors:
            - cel:
                expression: "device.attributes[\"gpu.deckhouse.io\"].ordinal >= 0\
                  \ && device.attributes[\"gpu.deckhouse.io\"].ordinalFromEnd >= 1"
          name: "gpu-0"
        - exactly:
            allocationMode: "ExactCount"
            count: 1
            deviceClassName: "gpu"
            selectors:
            - cel:
                expression: "device.attributes[\"gpu.deckhouse.io\"].ordinal >= 2\
                  \ && device.attributes[\"gpu.deckhouse.io\"].ordinalFromEnd >= 0"
          name: "gpu-2"
- apiVersion: "resource.k8s.io/v1"
  kind: "ResourceClaimTemplate"
  metadata:
    labels:
      gpu.deckhouse.io/class: "gpu"
    name: "kerf.gpu-mps-percent.30-percent"
    ownerReferences:
    - apiVersion: "gpu.deckhouse.io/v1alpha1"
      kind: "GPUClass"
      controller: true
      name: "gpu"
      uid: "uid-gpu"
  spec:
    spec:
      devices:
        requests:
        - exactly:
            allocationMode: "ExactCount"
            capacity:
              requests:
                sharePercent: "30"
            count: 1
            deviceClassName: "gpu-mps-percent"
          name: "gpu"
- apiVersion: "resource.k8s.io/v1"
  kind: "ResourceClaimTemplate"
  metadata:
    labels:
      gpu.deckhouse.io/class: "quarter"
    name: "kerf.quarter.25-percent"
    ownerReferences:
    - apiVersion: "gpu.deckhouse.io/v1alpha1"
      kind: "GPUClass"
      controller: true
      name: "quarter"
      uid: "uid-quarter"
  spec:
    spec:
      devices:
        requests:
        - exactly:
            allocationMode: "ExactCount"
            capacity:
              requests:
                sharePercent: "25"
            count: 1
            deviceClassName: "quarter"
          name: "gpu"
