name: Bug report
description: Kerf does something wrong
labels: [bug]
body:
  - type: textarea
    id: what
    attributes:
      label: What happened, and what did you expect?
      description: Include the manifest, and the Events that `kubectl describe` shows for the pod or the card.
    validations:
      required: true
  - type: textarea
    id: doctor
    attributes:
      label: The check's report, or the doctor's
      description: >-
        Run `sh kerf/check NODE` from the unpacked chart, as docs/install/install.md shows. It runs small pods on the node's idle GPUs,
        changes no setting, and prints the node's name and the GPUs' UUIDs. For the doctor's report alone, with no pod:
        `kubectl exec --namespace kerf POD -- /opt/java/bin/java @/opt/kerf/doctor.args`, where POD is the node's kerf-node.
      render: text
  - type: textarea
    id: cluster
    attributes:
      label: The cluster
      description: The output of `kubectl version` and `helm get values --namespace kerf kerf`, and the DRA feature gates that are on.
      render: text
