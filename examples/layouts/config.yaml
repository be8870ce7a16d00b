# Layouts in the format of mig-parted. See docs/operate/layouts.md.
version: v1
mig-configs:
  # The first GPU serves small models, and the second is split in two for fine-tuning.
  serve-and-tune:
    - devices: [0]
      mig-enabled: true
      mig-devices:
        "1g.10gb": 5
        "2g.20gb": 1
    - devices: [1]
      mig-enabled: true
      mig-devices:
        "3g.40gb": 1
        "4g.40gb": 1

  # Every A100 80GB but the first GPU is cut small. A later entry beats an earlier one.
  one-whole:
    - devices: all
      device-filter: ["0x20B210DE", "0x20B510DE"]
      mig-enabled: true
      mig-devices:
        "1g.10gb": 7
    - devices: [0]
      mig-enabled: false
