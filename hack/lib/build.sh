# shellcheck shell=bash disable=SC2154 # variables come from the script that sources this one
# Builds what the cluster runs, each part only when the content of its sources has changed.

readonly built=$repo/target/hack

build_simulator() {
  cached "$built/simulator" "$(fingerprint -path './hack/gpusim/*') ${conda_packages[*]}" compile_simulator
}

compile_simulator() {
  step 'Building the GPU simulator'
  quietly "$repo/hack/gpusim/build" "$nvml_sdk" "$1"
}

build_workload_images() {
  cached "$built/workload" "$(fingerprint -path './hack/gpusim/*' -o -path './hack/lib/*')" pack_workload_images
}

# The plugin comes with it, since no other run of Maven may write to the modules that they share meanwhile.
build_kerf_image() {
  local sources=(-name pom.xml -o -path '*/src/main/*' -o -path './.mvn/*' -o -path './hack/image/*' -o -name glibc.sh -o -name AddStackMaps.java)
  cached "$built/kerf" "$(fingerprint ! -path './kubectl-kerf/*' \( "${sources[@]}" \))${KERF_AOT_CACHE-}" pack_kerf_image
  build_plugin
}

build_plugin() {
  local sources=(-name pom.xml -o -regex './\(kubectl-kerf\|api\|cdi\)/src/main/.*' -o -path './hack/plugin/*' -o -name AddStackMaps.java)
  cached "$built/plugin" "$(fingerprint "${sources[@]}")" pack_plugin
}

pack_plugin() {
  step 'Building kubectl kerf'
  quietly "$repo/hack/plugin/build" "$1"
}

pack_kerf_image() {
  step "Building Kerf's image (the first time, Maven's downloads take a few minutes)"
  quietly "$repo/hack/image/build" "$1/kerf.tar"
}

pack_workload_images() {
  local dir=$1 root=$1/root
  step 'Building the workload images'
  (umask 022 && lay_out_workload "$root")
  tar -C "$root" --owner=0 --group=0 --numeric-owner -cf "$dir/layer" .
  pack_image "$dir" pause '["sh", "-c", "trap exit TERM; sleep inf & wait"]'
  pack_image "$dir" workload '["sh"]'
  pack_image "$dir" workload-visible-all '["sh"]' NVIDIA_VISIBLE_DEVICES=all
  rm -r "$root" "$dir"/{layer,config.json,manifest.json}
}

# A small distribution with no NVIDIA file in it: all that a pod finds of a GPU was injected.
lay_out_workload() {
  local root=$1 applet
  mkdir -p "$root"/{usr/bin,usr/sbin,usr/lib,etc}
  mkdir -m 1777 "$root/tmp"
  ln -s usr/bin usr/sbin usr/lib "$root/"
  install "$cache/runtime/bin/busybox" "$built"/simulator/bin/{cuda,maca}-probe "$root/usr/bin/"
  add_glibc "$root" "$root"/usr/bin/*
  for applet in $("$root/usr/bin/busybox" --list); do
    [[ $applet == busybox ]] || ln -s busybox "$root/usr/bin/$applet"
  done
  printf '%s\n' 'root:x:0:0::/:/bin/sh' 'nobody:x:65534:65534::/:/bin/sh' >"$root/etc/passwd"
  printf '%s\n' 'root:x:0:' 'nogroup:x:65534:' >"$root/etc/group"
}

# pack_image DIR NAME COMMAND_JSON [VARIABLE=VALUE]: wraps DIR/layer as localhost/NAME:1 in DIR/NAME.tar.
pack_image() {
  local dir=$1 name=$2 command=$3 variable=${4-} digest
  digest=$(sha256sum <"$dir/layer")
  cat >"$dir/config.json" <<END
{
  "os": "linux",
  "architecture": "amd64",
  "config": {"Cmd": $command, "Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"${variable:+, \"$variable\"}]},
  "rootfs": {"type": "layers", "diff_ids": ["sha256:${digest%% *}"]}
}
END
  echo "[{\"RepoTags\": [\"localhost/$name:1\"], \"Config\": \"config.json\", \"Layers\": [\"layer\"]}]" >"$dir/manifest.json"
  tar -C "$dir" -cf "$dir/$name.tar" manifest.json config.json layer
}
