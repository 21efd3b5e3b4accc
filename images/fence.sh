# Runs in an outbound room's network namespace before the step does, with a capability that the step lacks.
# Rules are used because routes cannot tell ports apart, and a cloud's name server is often its metadata address.
# Arguments: the name servers; with none, those of /etc/resolv.conf.
set -eu

[ $# -gt 0 ] || set -- $(sed -n 's/^nameserver[[:space:]]*\([0-9a-fA-F.:]*\).*/\1/p' /etc/resolv.conf)

fence() {
    family=$1 link_local=$2
    shift 2
    {
        for server; do
            case $family$server in -4*:* | -6*.*) continue ;; esac
            echo "rule add priority 100 to $server ipproto udp dport 53 lookup main"
            echo "rule add priority 100 to $server ipproto tcp dport 53 lookup main"
        done
        echo "rule add priority 200 to $link_local prohibit"
        # The room's own subnet holds the gateway, which is the host, and the engine's other containers.
        ip "$family" route show proto kernel | while read -r subnet _; do
            echo "rule add priority 201 to $subnet prohibit"
        done | sort -u
    } | ip "$family" -batch -
}

fence -4 169.254.0.0/16 "$@"
[ ! -e /proc/net/if_inet6 ] || fence -6 fe80::/10 "$@"
