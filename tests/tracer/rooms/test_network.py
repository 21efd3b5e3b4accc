import socket

import psutil
import pytest

from depgap.tracer.rooms.host import CA_BUNDLE
from depgap.tracer.rooms.step import MOST_RECEIVED_BYTES, Limits

IP = ("iproute2",)
LISTEN = "use IO::Socket::INET; $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1:8123', Listen => 1) or die;"


@pytest.fixture
def host_port():
    with socket.create_server(("", 0)) as server:
        yield server.getsockname()[1]


@pytest.mark.parametrize(("network", "reaches"), [("host", True), ("outbound", False), ("loopback", False)])
def test_only_the_host_network_reaches_the_hosts_loopback(run, host_port, network, reaches):
    assert run(("bash", "-c", f": </dev/tcp/127.0.0.1/{host_port}"), network).succeeded == reaches


def test_outbound_does_not_reach_the_host_as_its_gateway(run, host_port):
    script = f"read -r _ _ gateway _ < <(ip route show default); : </dev/tcp/$gateway/{host_port}"
    assert "Permission denied" in run(("bash", "-c", script), "outbound", system_packages=IP).output


def test_outbound_prohibits_link_local_addresses_and_the_step_cannot_undo_it(run):
    result = run("ip rule del priority 200; ip -4 rule; ip -6 rule", "outbound", system_packages=IP)
    assert "Operation not permitted" in result.output
    assert "to 169.254.0.0/16 prohibit" in result.output
    assert "to fe80::/10 prohibit" in result.output


def routed(run, addresses, **settings):
    """Those that the room's kernel has a route to. Asking it sends nothing."""
    script = f"for to in {' '.join(addresses)}; do ip route get $to >/dev/null 2>&1 && echo $to; done"
    return run(script, "outbound", system_packages=IP, **settings).output.split()


def test_outbound_has_no_route_to_a_private_range_or_to_the_host(run):
    private = ["10.9.8.7", "172.16.0.9", "172.31.255.9", "192.168.44.9", "100.64.0.9", "100.127.0.9", "169.254.9.9"]
    own = [one.address for some in psutil.net_if_addrs().values() for one in some if one.family == socket.AF_INET]
    public = ["198.51.100.9", "172.32.0.9", "100.128.0.9"]
    rules = run("ip -4 rule; ip -6 rule", "outbound", system_packages=IP).output
    assert routed(run, [*private, *public]) == public
    assert "to fc00::/7 unreachable" in rules
    assert [address for address in own if f"to {address} unreachable" not in rules] == []


def test_the_caller_opens_single_addresses_and_ranges_but_never_a_link_local_one(run):
    asked = ["10.9.8.7", "10.9.8.8", "192.168.44.9", "192.168.45.9", "169.254.9.9"]
    allowed = ("10.9.8.7", "192.168.44.0/24", "169.254.0.0/16", "fd12::/64")
    assert routed(run, asked, allowed_hosts=allowed) == ["10.9.8.7", "192.168.44.9"]


def test_an_allowed_name_opens_the_address_that_the_host_finds_for_it(run, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda name, *a, **k: look_up("10.9.8.7" if name == "cache.test" else name, *a, **k)
    )
    assert routed(run, ["10.9.8.7", "10.9.8.8"], allowed_hosts=("cache.test",)) == ["10.9.8.7"]


@pytest.mark.parametrize("network", ["host", "outbound"])
def test_a_step_with_a_network_reaches_debians_mirror(run, network):
    fetch = "/usr/lib/apt/apt-helper -o APT::Sandbox::User=root download-file"
    first_index = '$(apt-get update --print-uris | grep -o -m1 "http[^\']*InRelease")'
    result = run(f"{fetch} {first_index} /tmp/index && grep -c '^Origin: Debian' /tmp/index", network)
    assert result.succeeded, result.output


def test_loopback_has_no_route_but_can_talk_to_itself(run):
    assert run("tail -n +2 /proc/net/route").output == ""
    assert run(("perl", "-e", f"{LISTEN} IO::Socket::INET->new('localhost:8123') or die")).succeeded


@pytest.mark.parametrize(
    ("network", "proxy"),
    [("host", "http://user:p@ss@proxy.invalid:3128"), ("outbound", "http://proxy.invalid:3128"), ("loopback", "")],
)
def test_proxy_credentials_reach_only_the_host_network(run, monkeypatch, network, proxy):
    run("true", network)  # any image is built before the proxy is set
    monkeypatch.setenv("HTTPS_PROXY", "http://user:p@ss@proxy.invalid:3128")
    assert run("printf %s $HTTPS_PROXY", network).output == proxy


def test_the_hosts_authorities_are_trusted_and_its_keys_stay_behind(run, monkeypatch, tmp_path):
    blocks = {"CERTIFICATE": "cGxhbnRlZA==", "PRIVATE KEY": "c2VjcmV0"}
    pem = "".join(f"-----BEGIN {kind}-----\n{text}\n-----END {kind}-----\n" for kind, text in blocks.items())
    (tmp_path / "company.pem").write_text(pem)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "company.pem"))
    result = run("echo $SSL_CERT_FILE; grep -e cGxhbnRlZA== -e c2VjcmV0 $SSL_CERT_FILE", "host")
    assert result.output.split() == [CA_BUNDLE, "cGxhbnRlZA=="]


def test_a_server_is_stopped_and_its_port_named(run):
    result = run(("perl", "-e", f"{LISTEN} sleep 600"), stop_when_listening=True)
    assert (result.ending, result.status, result.ports) == ("listening", None, (8123,))


@pytest.mark.parametrize("then", ["select undef, undef, undef, 0.3", "close $server; sleep 2"])
def test_listening_for_a_moment_is_not_serving(run, then):
    assert run(("perl", "-e", f"{LISTEN} {then}; exit 3"), stop_when_listening=True).status == 3


def test_a_server_runs_on_unless_the_step_says_otherwise(run):
    assert run(("perl", "-e", f"{LISTEN} sleep 600"), limits=Limits(2.5)).ending == "time"


def test_a_client_talks_to_the_steps_own_ports_until_the_step_ends(run):
    server = """
        use IO::Socket::IP; use IO::Select;
        @bound = (['127.0.1.1', 8123], ['::', 8124], ['127.0.0.1', 5432]);
        @open = map { IO::Socket::IP->new(LocalHost => $$_[0], LocalPort => $$_[1], Listen => 5) } @bound;
        $ports = IO::Select->new(@open);
        $SIG{PIPE} = 'IGNORE';
        while (($port) = $ports->can_read) {
            $peer = $port->accept; $_ = <$peer>;
            exit 3 if /exit/;
            if (/flood/) { 1 while print $peer 'x' x 65536 } else { print $peer uc }
            close $peer;
        }"""
    answers = []

    def client(step):
        for port, line in [(8123, b"a\0\n"), (8124, b"b\n"), (5432, b"c\n"), (8123, b"flood\n"), (8123, b"exit\n")]:
            connection = step.send(port, line)
            step.wait(60, lambda connection=connection: connection.closed)
            answers.append(connection.received)
        step.wait(60, lambda: False)
        assert (step.ports, step.send(8123, b"late\n").accepted) == ((), False)

    result = run(("perl", "-e", server), stop_when_listening=True, client=client, ignored_ports=(5432,))
    assert answers[:3] == [b"A\0\n", b"B\n", b""]
    assert MOST_RECEIVED_BYTES <= len(answers[3]) < 2 * MOST_RECEIVED_BYTES
    assert (result.ending, result.ports, result.ended_early) == ("listening", (8123, 8124), "exited")


def test_an_ignored_port_does_not_make_a_server(run):
    assert run(("perl", "-e", f"{LISTEN} sleep 2"), stop_when_listening=True, ignored_ports=(8123,)).succeeded


@pytest.mark.usefixtures("host_port")
def test_the_hosts_servers_are_not_taken_for_the_steps(run):
    assert run("sleep 2", "host", stop_when_listening=True).succeeded
