# shellcheck shell=bash
# Paths, messages and caching, for every command in hack/.

set -euo pipefail

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${KERF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kerf}
[[ $cache == /* ]] || cache=$PWD/$cache
node='node-1'

step() { printf '[%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

has() { command -v "$1" >/dev/null; }

# await SECONDS WHAT COMMAND...: repeats COMMAND until it succeeds.
await() {
  local limit=$1 what=$2 deadline=$((SECONDS + $1)) output
  shift 2
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || die "gave up after $limit s waiting for $what${output:+: $output}"
    sleep 0.3
  done
}

# Runs a command and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    printf '%s\n' "$output" >&2
    return 1
  }
}

# fingerprint FIND_TEST...: hashes the names and contents of the checkout's source files that pass the test.
fingerprint() {
  (cd "$repo" && find . \( -name target -o -name .git \) -prune -o -type f \( "$@" \) -print0 |
    LC_ALL=C sort -z | xargs -0r sha256sum | sha256sum)
}

is_cached() { [[ -f $1/.key && $(<"$1/.key") == "$2" ]]; }

# cached DIR KEY COMMAND...: fills DIR by running `COMMAND... DIR`, unless it was last filled for the same KEY.
# The key is written last, so whatever an interrupted run leaves is thrown away by the next.
cached() {
  local dir=$1 key=$2
  shift 2
  mkdir -p "${dir%/*}"
  (
    flock 9
    is_cached "$dir" "$key" && exit
    rm -rf "$dir"
    "$@" "$dir" 9>&-
    printf '%s' "$key" >"$dir/.key"
  ) 9>"$dir.lock"
}

as_root() { if ((EUID == 0)); then "$@"; else sudo -- "$@"; fi; }

machine() { as_root "$repo/hack/testbed/machine" "$cache" "$node" "$@"; }

refuse_second_cluster() {
  ! machine is-running || die 'a cluster is already running. Use it with hack/cluster exec, or end it with hack/cluster down.'
}
