# Runs in an outbound room's network namespace before the step does, with a capability that the step lacks.
# Rules are used because routes cannot tell ports apart, and a cloud's name server is often its metadata address.
# Arguments: the closed ranges, the ranges that are open all the same, and then each name server.
# With no name server, those of /etc/resolv.conf are taken.
set -eu

closed=$1 open=$2
shift 2
servers=${*:-$(sed -n 's/^nameserver[[:space:]]*\([0-9a-fA-F.:]*\).*/\1/p' /etc/resolv.conf)}

rules() {
    priority=$1 action=$2
    for range in $3; do
        case $family$range in -4*:* | -6*.*) continue ;; esac
        echo "rule add priority $priority to $range $action"
    done
}

fence() {
    family=$1
    {
        rules 100 "ipproto udp dport 53 lookup main" "$servers"
        rules 100 "ipproto tcp dport 53 lookup main" "$servers"
        rules 200 prohibit "169.254.0.0/16 fe80::/10"
        # The room's own subnet holds the gateway, which is the host, and the engine's other containers.
        rules 201 prohibit "$(ip "$family" route show proto kernel | cut -d ' ' -f 1)"
        rules 300 "lookup main" "$open"
        # Every tool reports this answer as a network failure. `prohibit` gives EACCES, which reads as a file's.
        rules 400 unreachable "$closed"
    } | sort -u | ip "$family" -batch -
}

fence -4
[ ! -e /proc/net/if_inet6 ] || fence -6
