# shellcheck shell=bash disable=SC2154,SC2034 # variables are shared with the script that sources this one, and the cases
# A made-up host in $root, and what the cases ask of it. The scripts find no program of this machine's but plain tools.

readonly v2='plugins."io.containerd.grpc.v1.cri"'
readonly nri='plugins."io.containerd.nri.v1.nri"'
readonly v3='plugins."io.containerd.cri.v1.runtime"'

helm_template() {
  "$cache/conda/bin/helm" template kerf "$repo/charts/kerf" --kube-version 1.34.0 \
    --show-only templates/node-preparation.yaml "$@"
}

# The content of the NodeGroupConfiguration, which carries the scripts.
render_step() {
  helm_template --api-versions deckhouse.io/v1alpha1/NodeGroupConfiguration "$@" | sed '1,/^  content: |$/d; s/^    //'
}

link_tools() {
  local tool
  mkdir "$scratch/tools"
  for tool in awk bash cat chmod cp date dirname flock grep mkdir mv paste realpath rm sed sha256sum sleep sort stat \
    tail timeout touch tr uniq; do
    ln -s "$(type -P "$tool")" "$scratch/tools/"
  done
  ln -s "$(type -P true)" "$scratch/tools/sync"
}

make_host() {
  config=$root/etc/containerd/config.toml
  state=$root/state
  mkdir -p "$root"/{bin,run,etc/containerd,sys/kernel/iommu_groups}
  provide containerd ctr systemctl modprobe
  use_containerd 1
  put sys/bus/pci/devices/0000:18:00.0/class 0x030200
  put sys/bus/pci/devices/0000:18:00.0/vendor 0x10de
  put sys/bus/pci/devices/0000:18:00.0/device 0x2330
  put proc/sys/kernel/random/boot_id first-boot
  put proc/cmdline 'root=/dev/sda1 quiet'
  put proc/cpuinfo 'vendor_id : GenuineIntel'
  put cri ok
  put containers kerf-prepare
  put unit LoadState=loaded KillMode=process
  touch "$root"/{calls,dump.sed}
  # containerd has started after whatever a case writes.
  touch -d tomorrow "$root/run/containerd.sock"
  setting "PATH=$root/bin:$scratch/tools etc_dir=$root/etc proc_root=$root/proc sys_root=$root/sys config=$config"
  setting patience_seconds=60
  confine <"$scratch/step"
}

# Takes the step, points it at the made-up host, and installs its scripts there.
confine() {
  sed "s|/var/lib/kerf/prepare|$state|g; /^passthrough=/a source $root/settings" >"$root/step"
  grep -qxF "source $root/settings" "$root/step" || die 'the settings cannot be pointed away from this machine'
  sed '/^bash /,$d' "$root/step" | bash -e
}

provide() { for program in "$@"; do ln -s "$repo/hack/prepare/stand-in" "$root/bin/$program"; done; }
use_containerd() { ln -sf "$cache/containerd-$1/containerd" "$root/real-containerd"; }
setting() { echo "$1" >>"$root/settings"; }

# put PATH LINE...
put() {
  mkdir -p "$(dirname "$root/$1")"
  printf '%s\n' "${@:2}" >"$root/$1"
}

configure() {
  put etc/containerd/config.toml "$@"
  cp "$config" "$root/original"
}

# In a process group of its own, for the stand-in that ends it.
prepare() {
  # shellcheck disable=SC2016 # for the inner shell
  setsid --wait bash -c 'echo $$ >"$1/group" && exec bash "$1/state/bin/prepare"' - "$root"
}

snapshot() { find "$root"/{etc,proc,state} -type f -printf '%p %i %C@\n' | sort && grep -v modprobe "$root/calls" | cat; }

# changes_nothing COMMAND...
changes_nothing() {
  local before
  before=$(snapshot || true)
  "$@"
  diff <(echo "$before") <(snapshot || true)
}

prepares() {
  prepare
  reports ready
  changes_nothing prepare
}

# refuses WORDS: and leaves the config as it was.
refuses() {
  if prepare; then die 'it succeeded'; fi
  reports failed "$1"
  [[ ! -e $root/original ]] || cmp "$root/original" "$config"
}

# reports STATE [WORDS]
reports() {
  [[ $(<"$state/status") == "state=$1"$'\n'message=*"${2-}"*$'\n'boot=$(<"$root/proc/sys/kernel/random/boot_id") ]] ||
    die "$(<"$state/status")"
}

# holds FILE LINE...
holds() { diff <(printf '%s\n' "${@:2}") "$1"; }

absent() { [[ ! -e $1 ]] || die "$1 exists"; }

restarts() { [[ $(grep -c '^systemctl restart' "$root/calls") == "$1" ]] || die "calls: $(<"$root/calls")"; }

# dumps TEXT...: containerd itself finds each in the config.
dumps() {
  local dump text
  dump=$("$root/real-containerd" --config "$config" config dump | tr "'" '"')
  for text in "$@"; do [[ $dump == *"$text"* ]] || die "containerd's dump lacks $text"; done
}
