"""Which database servers an attempt asked for, whether it then stopped or went on without them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from depgap.static.formats.dotenv_file import variables_in
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.run.supply.provisions import Provisions, Service, Variable
from depgap.tracer.run.supply.servers import DROPPED_OPTIONS, EXTENSIONS, MONGODB, SERVERS, Server, named_in
from depgap.tracer.run.supply.service_settings import Address, ServiceSettings
from depgap.tracer.trace import output_patterns
from depgap.tracer.trace.launch import Launch
from depgap.tracer.trace.observation import PASSED

_HOST = re.compile(r"[\w.-]{1,253}", re.ASCII)
_THE_ROOM = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::")
_SOCKET = re.compile(r"(/tmp|(/var)?/run/(?!depgap/)\w[\w-]*|/var/lib/mysql)/[\w.-]+", re.ASCII)
# No hook sees the look-ups of libpq, libmysqlclient or a JVM.
_UNKNOWN_HOST = re.compile(
    r"""(?:translate host name|server host|resolve host|Failed to resolve|UnknownHostException:) ['"]?([\w.-]+)"""
)
_BY_DNS_RECORDS = re.compile(r"mongodb\+srv://(?:[^/]*@)?[^/?]*(/\w*)?.*")
_DROPPED_OPTION = re.compile(rf"(?<=[?&])(?:{'|'.join(DROPPED_OPTIONS)})=[^&]*&?")
_PORTS = range(1024, 65536)  # a room's user cannot listen on the lower ones
_MOST_PORTS = 12  # a program that tries more is scanning, and wants none of them
_MOST_ADDRESSES = 8


def with_services(program: Program, run: Run, given: Provisions) -> Provisions:
    job, launch = program.job, run.launch
    if not job.request.may_make_up or (run.entry.purpose == "build" and run.verdict.outcome in PASSED):
        return given
    settings = ServiceSettings(job, given.environment)
    services = {service.server: service for service in given.services}

    def service_of(server: Server) -> Service:
        return services.get(server) or Service(server, (*server.specs, *_extensions(server, settings)))

    variables = dict(given.variables)
    asked = list(_asked_for(launch, settings))
    if plain := _without_dns_records(run, given, settings):
        variables |= plain
        asked.append(Address(MONGODB, "localhost", MONGODB.ports[0]))
    # The variables may be new, and lead the next attempt to another name.
    asked += [
        address
        for address in settings.given
        if address.port in _PORTS and any(address.server is one.server for one in asked)
    ]
    for server, host, port in asked:
        service, address = service_of(server), ("localhost" if host in _THE_ROOM else host, port)
        if (
            address not in service.addresses
            and len(service.addresses) < _MOST_ADDRESSES
            and _HOST.fullmatch(address[0])
        ):
            services[server] = replace(service, addresses=(*service.addresses, address))
    for path in sorted(launch.syscalls.absent_sockets)[:_MOST_ADDRESSES]:
        if _SOCKET.fullmatch(path) and (named := named_in(path)) and path not in (service := service_of(named)).sockets:
            services[named] = replace(service, sockets=(*service.sockets, path))

    for name, variable in variables.items() if services else ():
        if any(re.match(server.scheme, variable.value) for server in services):
            variables[name] = variable._replace(value=_DROPPED_OPTION.sub("", variable.value).rstrip("?&"))
    return replace(given, variables=variables, services=tuple(services.values()))


def _asked_for(launch: Launch, settings: ServiceSettings) -> Iterator[Address]:
    tried = dict.fromkeys((*launch.unreached, *launch.syscalls.unreached))
    ports = {port for _, port in tried if port in _PORTS} - launch.syscalls.bound
    for host, port in tried if len(ports) <= _MOST_PORTS else ():
        if port in ports and (server := _server_at(host, port, settings)):
            yield Address(server, host, port)
    if launch.syscalls.looked_up_names or "strace" not in launch.tracers:
        yield from (address for address in _not_resolved(launch, settings) if address.port in _PORTS)


def _server_at(host: str, port: int, settings: ServiceSettings) -> Server | None:
    same_port = [address for address in settings.addresses if address.port == port]
    same_host = [address for address in same_port if address.host == host]
    usual = (server for server in SERVERS if port in server.ports)
    return next(iter((*(address.server for address in same_host or same_port), *usual)), None) or settings.server_at(
        port
    )


def _not_resolved(launch: Launch, settings: ServiceSettings) -> Iterator[Address]:
    """A look-up shows no port. If the guess is wrong, the next attempt's refused connection has the right one."""
    complaints = output_patterns.complaints(launch.logged_lines)
    said = "\n".join(complaints)
    hosts = {host for host, port in launch.unreached if not port} | set(_UNKNOWN_HOST.findall(said))
    if not (hosts or said or settings.given):
        return
    remote = [address for address in settings.addresses if address.host not in _THE_ROOM]
    is_unexplained = launch.syscalls.looked_up_names and all(host in _THE_ROOM for host, _ in launch.unreached)
    # It says that a look-up failed, and not of what.
    is_unnamed = not hosts and output_patterns.first(output_patterns.NETWORK, complaints)
    for address in remote:
        is_quoted = re.search(rf"""['" ]{re.escape(address.host)}(['"/]|:\d)""", said)
        if address.host in hosts or is_quoted or (is_unexplained and (is_unnamed or address in settings.given)):
            yield address
    for number, line in enumerate(complaints):
        found = _UNKNOWN_HOST.search(line)
        is_new = found and all(found[1] != address.host for address in remote)
        if found and is_new and (server := named_in("\n".join(complaints[max(number - 2, 0) : number + 1]))):
            yield Address(server, found[1], server.ports[0])


def _without_dns_records(run: Run, given: Provisions, settings: ServiceSettings) -> dict[str, Variable]:
    """A `mongodb+srv` URL needs a name server, which a room lacks, so a variable that holds one is replaced."""
    if not any(MONGODB.is_named_in(load.name) for load in run.runtime or ()):
        return {}
    variables: dict[str, Variable] = {}
    for file, text in settings.texts.items():
        if file.rpartition("/")[2] == ".env":
            variables |= {name: Variable(value, file) for name, value in variables_in(text).items()}
    return {
        name: variable._replace(value=f"mongodb://localhost:{MONGODB.ports[0]}{url[1] or ''}")
        for name, variable in (variables | dict(given.variables)).items()
        if (url := _BY_DNS_RECORDS.fullmatch(variable.value))
    }


def _extensions(server: Server, settings: ServiceSettings) -> Iterator[str]:
    for its_server, pattern, spec in EXTENSIONS:
        if its_server is server and any(re.search(pattern, text) for text in settings.texts.values()):
            yield spec
