# shellcheck shell=bash disable=SC2154 # variables come from host.sh
# Restarts that go wrong, and runs that are cut short.

# cdi_breaks_containerd STATE: that of its CRI plugin once CDI is on; without one, containerd does not start.
cdi_breaks_containerd() {
  put poison 'enable_cdi = true'
  printf '%s' "${1-}" >"$root/poisoned-cri"
}

is_cut_short() {
  touch "$root/ends-$1-restart"
  if prepare; then die 'it was not cut short'; fi
}

test_rolls_back_and_does_not_try_again() {
  configure 'version = 2'
  cdi_breaks_containerd
  refuses 'The old config is back, and containerd runs.'
  refuses "remove $state/rejected to try again"
  restarts 2
  rm "$root/poison" "$state/rejected"
  prepares
}

test_tries_again_once_the_config_is_another() {
  configure 'version = 2'
  cdi_breaks_containerd
  refuses 'did not come back'
  rm "$root/poison"
  configure 'version = 2' '# Mended.'
  prepares
}

test_rolls_back_when_only_cri_fails() {
  setting patience_seconds=3
  cdi_breaks_containerd error
  refuses 'did not come back'
  absent "$config"
  holds "$root/cri" ok
}

test_a_refused_restart_is_not_repeated() {
  configure 'version = 2'
  touch "$root/restart-is-refused"
  refuses 'The old config is back, and containerd runs.'
  restarts 1
}

test_a_command_that_restarts_nothing_is_found_out() {
  setting 'restart_command=(sleep 0) patience_seconds=1'
  configure 'version = 2'
  refuses 'did not come back'
}

test_a_containerd_that_is_down_is_left_alone() {
  setting patience_seconds=1
  configure 'version = 2'
  : >"$root/cri"
  refuses 'does not serve CRI'
  restarts 0
}

test_a_run_that_the_restart_ended_does_not_restart_again() {
  is_cut_short after
  prepares
  restarts 1
}

test_a_run_that_ended_before_the_restart_catches_up() {
  is_cut_short before
  prepares
  restarts 2
}

test_a_later_run_rolls_back_too() {
  setting patience_seconds=3
  configure 'version = 2'
  cdi_breaks_containerd
  is_cut_short after
  refuses 'The old config is back, and containerd runs.'
}

test_a_roll_back_spares_what_another_program_wrote_since() {
  setting patience_seconds=3
  configure 'version = 2'
  cdi_breaks_containerd
  is_cut_short after
  configure 'version = 2' '# By the GPU Operator.'
  refuses 'did not come back'
}

test_a_roll_back_outlasts_the_start_limit_of_systemd() {
  setting patience_seconds=20
  configure 'version = 2'
  cdi_breaks_containerd
  touch "$root/start-limit"
  refuses 'The old config is back, and containerd runs.'
  restarts 3
}

test_a_config_that_containerd_has_not_read_is_not_put_to_the_test() {
  configure 'version = 2' "imports = ['$root/etc/containerd/a.toml']"
  put etc/containerd/a.toml 'version = 2' 'root = "/elsewhere"'
  touch -d '2 hours ago' "$config"
  touch -d '1 hour ago' "$root/run/containerd.sock"
  refuses 'a.toml has changed since containerd started'
  restarts 0
  "$root/bin/systemctl" restart containerd
  prepares
}

test_a_config_that_is_back_counts_as_read() {
  configure 'version = 2'
  touch -d '2 hours ago' "$config"
  touch -d '1 hour ago' "$root/run/containerd.sock"
  touch "$root/restart-is-refused"
  refuses 'The old config is back'
  rm "$root/restart-is-refused" "$state/rejected"
  prepares
}

test_a_restart_that_would_end_all_containers_is_refused() {
  configure 'version = 2'
  put unit KillMode=control-group LoadState=loaded
  refuses 'would end every container, since its unit has KillMode=control-group'
  restarts 0
}

# passes_over WORDS
passes_over() {
  prepares
  reports ready "$1"
  restarts 0
}

test_another_runtime_is_left_alone() {
  rm "$root/bin/containerd"
  passes_over 'no containerd on PATH'
  absent "$config"
}

test_the_containerd_of_docker_is_left_alone() {
  : >"$root/containers"
  passes_over 'has no pods'
  absent "$config"
  configure 'disabled_plugins = ["cri"]'
  passes_over 'disables CRI'
  cmp "$root/original" "$config"
}

test_a_processing_accelerator_is_a_gpu() {
  put sys/bus/pci/devices/0000:18:00.0/class 0x120000
  prepares
  dumps 'enable_cdi = true'
}

test_a_node_without_a_gpu_is_left_alone() {
  put proc/sys/net/core/bpf_jit_harden 2
  put sys/bus/pci/devices/0000:18:00.0/class 0x068000
  put sys/bus/pci/devices/0000:03:00.0/class 0x030000
  put sys/bus/pci/devices/0000:03:00.0/vendor 0x1a03
  put sys/bus/pci/devices/0000:03:00.0/device 0x2000
  changes_nothing prepare
}

test_a_radeon_is_left_alone_and_an_instinct_is_not() {
  put proc/sys/net/core/bpf_jit_harden 2
  put sys/bus/pci/devices/0000:18:00.0/class 0x038000
  put sys/bus/pci/devices/0000:18:00.0/vendor 0x1002
  put sys/bus/pci/devices/0000:18:00.0/device 0x744c
  changes_nothing prepare
  put sys/bus/pci/devices/0000:18:00.0/device 0x740f
  prepare
  grep -x 1 "$root/proc/sys/net/core/bpf_jit_harden"
}
