"""The arguments of `images/fence.sh`: what an outbound room may not reach, and the exceptions."""

import ipaddress
import re
import socket
from collections.abc import Sequence

from depgap.static.model.errors import InputError
from depgap.tracer.rooms.step import Step

_CLOSED = (
    *("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"),  # RFC 1918
    "100.64.0.0/10",  # carrier-grade NAT, which overlay networks use too
    *("fc00::/7", "fec0::/10"),  # unique local, and the site-local range that it replaced
    *("192.0.0.0/24", "168.63.129.16/32"),  # where Oracle's and Azure's clouds serve their machines
    *("0.0.0.0/8", "224.0.0.0/4"),  # "this network", and multicast
)
_HOST_NAME = re.compile(r"(?:[\w-]{1,63}\.)*(?!\d+\.?$)[\w-]{1,63}\.?", re.ASCII)


def checked_host(text: str) -> str:
    if _range(text) is None and not _HOST_NAME.fullmatch(text):
        raise InputError(f"{text!r} is not a host", "give a name, an address or a range such as 10.1.0.0/16")
    return text


def arguments(allowed_hosts: Sequence[str]) -> list[str]:
    """The closed ranges, then the open ones. Names are looked up now, so that a step cannot choose the answer."""
    from concurrent.futures import ThreadPoolExecutor

    import psutil

    # The host's own addresses may be public ones, and a connection from the room would pass its outer firewall.
    own = [_range(one.address) for addresses in psutil.net_if_addrs().values() for one in addresses]
    with ThreadPoolExecutor() as pool:
        allowed = [one for ranges in pool.map(_ranges_of, allowed_hosts) for one in ranges]
    return [" ".join(dict.fromkeys(filter(None, ranges))) for ranges in ((*_CLOSED, *own), allowed)]


def own_addresses(step: Step) -> list[str]:
    """The arguments of `sh -c` that give a room's loopback the literal addresses among its hosts, if it has any."""
    addresses = [found for host in step.hosts if (found := _range(host)) and not host.startswith("127.")]
    script = 'for address; do ip address add "$address" dev lo || exit; done'
    return [script, "sh", *addresses] if addresses and step.network != "host" else []


def _ranges_of(host: str) -> list[str | None]:
    if given := _range(host):
        return [given]
    try:
        return [_range(str(found[4][0])) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):  # then the step cannot look it up either
        return []


def _range(text: str) -> str | None:
    try:
        return str(ipaddress.ip_network(text.partition("%")[0], strict=False))
    except ValueError:
        return None
