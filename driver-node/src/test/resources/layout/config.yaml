version: v1
mig-configs:
  whole:
    - {devices: all, mig-enabled: false}
  empty:
    - {devices: [0], mig-enabled: true, mig-devices: {}}
  split:
    - {devices: [2, 0], mig-enabled: true, mig-devices: {3g.40gb: 1, 1g.10gb+me: 1, 1g.10gb: 2, 2g.20gb: 0}}
    - {devices: [1], mig-enabled: false}
  filtered:
    - devices: all
      device-filter: ["0x20B210DE:0x146310DE", "0x233010DE"]
      mig-enabled: true
      mig-devices: {1c.3g.40gb: 3}
