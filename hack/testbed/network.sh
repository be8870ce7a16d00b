# shellcheck shell=bash disable=SC2154 # variables come from the script that sources this one
# One Ethernet segment for all nodes and pods: a bridge on each node, and a cable from each further node to node-1.
# There is no link to the host, so no packet can leave.

set_up_network() {
  local other
  ip link set lo up
  # A bridge without an address of its own borrows a port's, and would change it as pods come and go.
  ip link add pods address "$(printf 02:00:00:00:00:%02x "${node_name#node-}")" up type bridge
  ip address add "$node_address/${pod_network#*/}" dev pods
  if [[ $node_name != "$first_node" ]]; then
    ip route add "$api_address" via "$first_node_address"
    connect "$node_name"
    return
  fi
  # There is no kube-proxy: the node itself answers at the address of the kubernetes Service.
  ip address add "$api_address/32" dev pods
  for other in $(nodes); do
    [[ $other == "$first_node" ]] || ! is_running "$other" || connect "$other"
  done
}

# The kernel takes its time to remove the network of a halted node, so the last cable may still be there.
connect() {
  local near far
  is_running "$first_node" || die "$first_node is not running"
  near=$pid
  is_running "$1"
  far=$pid
  ip_of "$near" link delete "$1" 2>/dev/null || true
  ip_of "$far" link delete uplink 2>/dev/null || true
  ip_of "$near" link add "$1" master pods up type veth peer name uplink netns "$far"
  ip_of "$far" link set uplink master pods up
}

ip_of() { nsenter --target "$1" --net ip "${@:2}"; }
