# Sourced by quickstart and test: installs what this machine lacks, saying so first.
# shellcheck shell=bash

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$repository/.venv
PATH=$PATH:/usr/sbin:/sbin

say() { echo "$(basename "$0"): $*" >&2; }

# Each argument is PACKAGE:FILE, where FILE is a program on PATH or an absolute path.
need_system_packages() {
    local wanted lacking=() as_root=()
    for wanted in "$@"; do
        [[ -e ${wanted#*:} && ${wanted#*:} == /* ]] || command -v "${wanted#*:}" >/dev/null || lacking+=("${wanted%%:*}")
    done
    python3 -c 'import ensurepip' 2>/dev/null || lacking+=(python3-venv)
    ((${#lacking[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        say "install these with your package manager, then run this again: ${lacking[*]}"
        exit 3
    fi
    ((EUID == 0)) || as_root=(sudo)
    say "installing with ${as_root[*]:+sudo }apt-get: ${lacking[*]}"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${lacking[@]}" >/dev/null
}

need_room() {
    need_system_packages bubblewrap:bwrap mmdebstrap:mmdebstrap slirp4netns:slirp4netns uidmap:newuidmap iproute2:ip \
        mount:mount debian-archive-keyring:/usr/share/keyrings/debian-archive-keyring.gpg \
        ca-certificates:/etc/ssl/certs/ca-certificates.crt "$@"
}

# The arguments go to `pip install`. It runs again whenever they or pyproject.toml change.
need_depgap() {
    local stamp
    stamp=$venv/.installed-$({ echo "$repository $*"; cat "$repository/pyproject.toml"; } | sha256sum | cut -c1-16)
    [[ -e $stamp ]] && return
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
        say "depgap needs Python 3.10 or later, and python3 is $(python3 --version)"
        exit 3
    fi
    say "installing depgap and its libraries in $venv"
    [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
    local output
    # --group needs pip 25.1.
    if ! output=$({ cd "$repository" && "$venv/bin/pip" install 'pip>=25.1' && "$venv/bin/pip" install "$@"; } 2>&1); then
        tail -n 30 <<<"$output" >&2
        exit 3
    fi
    touch "$stamp"
}
