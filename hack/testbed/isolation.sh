# shellcheck shell=bash disable=SC2154 # variables come from the script that sources this one
# Turns fresh namespaces into a machine that leaves no mark on its host. The host's other files stay visible.

isolate() {
  mount -t proc proc /proc
  mount_disk
  mount_system
  mount_devices
  shield_kernel_settings
  set_up_names
  # Last, so that none of the mounts above is a peer of another. Pods' mount propagation needs it.
  mount --make-rshared /
}

bind() { mkdir -p "$2" && mount --no-canonicalize --bind "$1" "$2"; }

# /run is lost at each boot; /var/lib and /var/log are the disk.
mount_disk() {
  # Held open because either may lie in a folder that is about to be covered.
  exec 3<"$cache" 4<"$repo"
  mount -t tmpfs -o mode=755 tmpfs /run
  bind /proc/$$/fd/3/conda "$testbed/conda"
  bind /proc/$$/fd/3/runtime "$testbed/runtime"
  bind /proc/$$/fd/3/cluster "$testbed/state"
  bind "$node_state/disk/var/lib" /var/lib
  bind "$node_state/disk/var/log" /var/log
  [[ $repo != /var/lib/* && $repo != /run/* ]] || bind /proc/$$/fd/4 "$repo"
  exec 3<&- 4<&-
  cd /
}

# What node preparation writes and runs. /etc starts as the host's, and its changes go to the disk.
mount_system() {
  local disk=$node_state/disk
  mkdir -p "$disk"/{etc,.etc-work}
  mount -t overlay -o "lowerdir=/etc,upperdir=$disk/etc,workdir=$disk/.etc-work" overlay /etc
  [[ ! -d /boot ]] || mount -t tmpfs tmpfs /boot
  mount -t tmpfs -o mode=755 tmpfs /usr/local/sbin
  cp "$here"/host/* /usr/local/sbin/
  ln -s "$testbed"/runtime/bin/{containerd,ctr} /usr/local/sbin/
}

# A copy of the host's /dev, with the folder that udev would fill with a link for each character device.
mount_devices() {
  local copy=$testbed/dev folder
  mkdir "$copy"
  mount -t tmpfs -o mode=755 tmpfs "$copy"
  cp -ax /dev/. "$copy"
  rm -rf "$copy/char"
  mkdir "$copy/char"
  for folder in pts shm; do bind "/dev/$folder" "$copy/$folder"; done
  mount --move "$copy" /dev
}

# cover FILE CONTENT
cover() {
  local file copy
  file=$(realpath -m "$1")
  if [[ $file == /run/* ]]; then
    mkdir -p "${file%/*}"
    echo "$2" >"$file"
  elif [[ -e $file ]]; then
    copy=$(mktemp -p "$testbed" "${file##*/}.XXX")
    echo "$2" >"$copy"
    chmod 644 "$copy"
    mount --bind "$copy" "$file"
  fi
}

# These belong to the whole kernel, and the kubelet would overwrite any that does not read as it wants.
shield_kernel_settings() {
  cover /proc/sys/vm/overcommit_memory 1
  cover /proc/sys/vm/panic_on_oom 0
  cover /proc/sys/kernel/panic 10
  cover /proc/sys/kernel/panic_on_oops 1
  cover /proc/sys/kernel/keys/root_maxkeys 1000000
  cover /proc/sys/kernel/keys/root_maxbytes 25000000
  # How the kubelet notices a reboot.
  cover /proc/sys/kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
}

# There is no DNS. Nothing listens at this address, so look-ups fail at once.
set_up_names() {
  echo "$node_name" >/proc/sys/kernel/hostname
  cover /etc/resolv.conf 'nameserver 127.0.0.1'
  cover /etc/hosts "127.0.0.1 localhost"$'\n'"$node_address $node_name"
}
