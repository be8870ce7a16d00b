# shellcheck shell=bash disable=SC2154 # variables come from the script that sources this one
# The cards of vendors other than NVIDIA.

test_bare_cards() {
  local card=$GPUSIM_ROOT/sys/bus/pci/devices/0000:40:00.0
  expect 2 '*four hexadecimal digits*"pci-1ab"' gpusim init "$work/never" --gpus pci-1ab
  expect 2 '*at most 12 cards*' gpusim init "$work/never" --gpus pci-1ab2:13
  machine --gpus pci-1ab2:2,t4
  expect 0 $'0x1ab2\n0x038000\n226:2\n226:129' cat "$card"/{vendor,class,drm/card2/dev,drm/renderD129/dev}
  expect 0 ../renderD128 readlink "$GPUSIM_ROOT/dev/dri/by-path/pci-0000:42:00.0-render"
  expect 0 'GPU 0: Tesla T4*' smi -L
}

# The adapter's own tests exercise the library.
test_metax_cards() {
  machine --gpus metax:2
  expect 0 $'0x9999\n0x4001' cat "$GPUSIM_ROOT"/sys/bus/pci/devices/0000:42:00.0/{vendor,device}
  expect 2 '*from 0 to 1*' gpusim metax 2 lose
  expect 2 '*from 0 to 1*' gpusim hang mxSmlGetDeviceState --gpu 2
  expect 2 '*from 1 to 26*' gpusim fail mxSmlGetDeviceState IN_USE
  expect 2 '*must be one of unavailable*' gpusim metax 0 melt
  gpusim metax 1 slice
  expect 0 '*renderD129*"sgpuMode": false*renderD128*"sgpuMode": true*"sgpu000", "memoryMiB": 4096*' gpusim status
  gpusim reboot
  expect 0 '*renderD128*"sgpuMode": false, "schedClass": 0, "sgpus": ?]*' gpusim status
  expect 1 '' test -e "$GPUSIM_ROOT/dev/sgpu000"
}

# The adapter's own tests exercise the rest, and the mode's file under the kernel.
test_amd_gpus() {
  machine --gpus mi300x:2,radeon
  local gpu=$GPUSIM_ROOT/sys/bus/pci/devices/0000:40:00.0 nodes=$GPUSIM_ROOT/sys/class/kfd/kfd/topology/nodes
  expect 0 $'0x1002\n0x74a1\n0x120000\nSPX' cat "$gpu"/{vendor,device,class,current_compute_partition}
  expect 0 '*simd_count 192*device_id 29772*' cat "$nodes/3/properties"
  expect 2 '*from 0 to 1*' gpusim amd 2 ue
  expect 1 '*Invalid argument' gpusim amd 0 mode TPX
  gpusim amd 0 use 4242 0 512
  expect 1 '*Device or resource busy' gpusim amd 0 mode cpx
  gpusim amd 0 release
  gpusim amd 0 mode cpx
  expect 0 '*simd_count 152*location_id 16391*drm_render_minor 146*num_xcc 1' cat "$nodes/8/properties"
  expect 0 226:146 cat "$GPUSIM_ROOT/sys/class/drm/renderD146/device/drm/renderD146/dev"
  gpusim amd 0 ue
  expect 0 $'ue: 1\nce: 0\nde: 0' cat "$gpu/ras/umc_err_count"
  gpusim reboot
  expect 0 $'SPX\nue: 0*' cat "$gpu"/{current_compute_partition,ras/umc_err_count}
}

test_other_vendors() {
  test_amd_gpus
  test_bare_cards
  test_metax_cards
}
