name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    # A virtual machine, since the test cluster needs root, namespaces, cgroups and /dev/fuse.
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      # containerd 2, runc 1.1 and NVIDIA's real files come from Debian.
      KERF_DEBIAN_MIRROR: ${{ vars.DEBIAN_MIRROR }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The tests of upgrades build the last release from the history.
          fetch-depth: 0
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Only on Debian does hack/test fetch these itself. The runner has containerd already, as part of Docker.
      - name: Install the cluster's programs
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends etcd-server containernetworking-plugins busybox-static prometheus \
            debian-archive-keyring
          sudo systemctl stop etcd prometheus
      - run: hack/test
      - run: hack/test release
