"""Chooses what gives an empty database its tables: the compose file's scripts, migrations, or a schema file."""

import re
from collections.abc import Iterator
from dataclasses import replace

from depgap.static import paths
from depgap.static.formats.untyped import as_list
from depgap.static.shipping import non_production_kinds
from depgap.tracer.ecosystems.job import COPY, Job
from depgap.tracer.ecosystems.plugin import Program, Run
from depgap.tracer.run.supply.provisions import Provisions, SqlFiles
from depgap.tracer.run.supply.servers import REDIS, SERVERS, Server
from depgap.tracer.run.supply.service_settings import ServiceSettings
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.launch import Launch

_INIT_FOLDER = "/docker-entrypoint-initdb.d"
_SQLITE_FILE = re.compile(r"\.(sqlite3?|db)$")
_NO_SQLITE_TABLES = re.compile(r"no such table|unapplied migration")
_NAME = re.compile(r"\w[\w.-]{0,63}")
_UNDOES = re.compile(r"(?i)(?<![a-z])(down|rollback|undo|drop)(?![a-z])")
_MOST_SQL_FILES = 300


def with_migrations(program: Program, run: Run, given: Provisions) -> Provisions:
    job = program.job
    if not job.request.may_make_up or run.entry.purpose == "test":  # a test suite sets up its own tables
        return given
    settings = ServiceSettings(job, given.environment)
    has_migrated = bool(given.migration and not run.notes)
    services = tuple(
        replace(one, sql=one.sql or _sql_for(job, one.server, run, settings, has_migrated)) for one in given.services
    )
    has_database = any(one.server is not REDIS for one in services) or _has_empty_sqlite(job, run.launch)
    migration = given.migration or (program.migration() if has_database else None)
    return replace(given, services=services, migration=migration)


def _sql_for(job: Job, server: Server, run: Run, settings: ServiceSettings, has_migrated: bool) -> SqlFiles | None:
    if not server.client:
        return None
    for its_server, container in settings.containers:
        files = [file for source in _init_sources(container.settings) for file in _sql_in(job, container.file, source)]
        if its_server is server and files:
            given = container.environment
            user = given.get("POSTGRES_USER") or "postgres"
            database = given.get("POSTGRES_DB") or given.get("MYSQL_DATABASE") or given.get("MARIADB_DATABASE") or user
            if _NAME.fullmatch(user) and _NAME.fullmatch(database):
                return SqlFiles(tuple(files[:_MOST_SQL_FILES]), database, user)
    # A migration tool looks for its own table before it makes one.
    database = "" if has_migrated else run.launch.lacking_tables.get(server.name, "")
    if _NAME.fullmatch(database) and (files := _schema_files(server, settings)):
        return SqlFiles(tuple(files[:_MOST_SQL_FILES]), database, "postgres")
    return None


def _init_sources(container: object) -> Iterator[str]:
    """What it mounts where the official images look for scripts, in the order in which they would run."""
    volumes = container.get("volumes") if isinstance(container, dict) else None
    mounted = {}
    for volume in as_list(volumes):
        if isinstance(volume, dict):
            volume = f"{volume.get('source')}:{volume.get('target')}"
        source, _, target = volume.partition(":") if isinstance(volume, str) else ("", "", "")
        if target.startswith(_INIT_FOLDER):
            mounted[target] = source
    return (mounted[target] for target in sorted(mounted))


def _sql_in(job: Job, compose_file: str, source: str) -> list[str]:
    place = paths.join(paths.parent(compose_file), source)
    files = (file for file in job.project.tree.files if file.endswith(".sql") and place in (file, paths.parent(file)))
    return [file for file in files if untrusted.is_file(job.copy, file)]


def _schema_files(server: Server, settings: ServiceSettings) -> list[str]:
    """What a README would have a person load: the SQL in the topmost folder that creates tables for this server."""
    other = "|".join(one.only_its_sql for one in SERVERS if one.client and one is not server)
    texts = {
        file: text
        for file, text in settings.texts.items()
        if file.endswith(".sql") and not re.search(other, text, re.IGNORECASE) and not _UNDOES.search(file)
    }
    creating = [file for file, text in texts.items() if re.search(r"(?i)CREATE\s+TABLE", text)]
    if not (creating := [file for file in creating if "tests" not in non_production_kinds(paths.parent(file))]):
        return []
    folder = re.sub(r"(?<=migrations)/.*", "", paths.parent(creating[0]))
    if folder.endswith("migrations"):
        return sorted(file for file in texts if paths.is_within(file, folder))
    return sorted(
        (file for file in texts if paths.parent(file) == folder), key=lambda file: (file not in creating, file)
    )


def _has_empty_sqlite(job: Job, launched: Launch) -> bool:
    """SQLite makes an empty file where it finds none."""
    opened = (path.removeprefix(f"{COPY}/") for path in launched.syscalls.written if _SQLITE_FILE.search(path))
    if any(untrusted.is_file(job.copy, path) and not (job.copy / path).stat().st_size for path in opened):
        return True
    return any(map(_NO_SQLITE_TABLES.search, launched.logged_lines))
