"""The command that gives a Node project's database its tables, and the dev dependencies that it may need."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from depgap.static import paths
from depgap.static.node.calls import calls_in
from depgap.tracer.ecosystems.job import Plan
from depgap.tracer.ecosystems.node.install import Installer, install
from depgap.tracer.rooms.step import Mount
from depgap.tracer.trace import untrusted
from depgap.tracer.trace.observation import Entry

_DEV_PACKAGES = "/node_modules"  # where Node looks last, so the packages that the program has come first
# The names of scripts that apply migrations, as opposed to writing or undoing them. The likeliest first.
_SCRIPTS = (
    r"(db[:_-])?migrat(e|ions?)[:_-](deploy|prod|production)",
    r"(\w+[:_-])?migrat(e|ions?)[:_-](run|latest|up)",
    r"((db|knex|sequelize|drizzle|prisma)[:_-])?migrate|migrate[:_-]db",
    r"(db|drizzle|prisma)[:_-]push",
    r"db[:_-]?(init|setup)|(init|setup)[:_-]?(db|database)",
)
# By a declared package and a file of the project. The first that fits counts, and {} is that file.
_TOOLS = (
    ("prisma", r"migrations/.*/migration\.sql", "prisma migrate deploy"),
    ("prisma", r"schema\.prisma", "prisma db push --accept-data-loss"),  # a schema that has no history
    ("knex", r"knexfile\.[cm]?[jt]s", "knex migrate:latest --knexfile {}"),
    ("sequelize-cli", r"\.sequelizerc|migrations/[^/]+\.c?js", "sequelize-cli db:migrate"),
    ("drizzle-kit", r"meta/_journal\.json", "drizzle-kit migrate"),
    ("drizzle-kit", r"drizzle\.config\.\w+", "drizzle-kit push --force"),  # a schema that has no history
    ("typeorm", r"(data-?source|ormconfig)\.c?js", "typeorm migration:run -d {}"),
    ("typeorm", r"(data-?source|ormconfig)\.ts", "typeorm-ts-node-commonjs migration:run -d {}"),
    ("node-pg-migrate", r"migrations/[^/]+", "node-pg-migrate up"),
    ("migrate-mongo", r"migrate-mongo-config\.c?js", "migrate-mongo up"),
)


def find_migration(installer: Installer) -> Entry | None:
    if shown := next(_commands(installer), None):
        line = f'PATH="$PATH:{_DEV_PACKAGES}/.bin" CI=true {shown}'
        return Entry(("sh", "-c", line), "its migrations", shown, purpose="migrate")
    return None


def with_dev_packages(installer: Installer) -> Plan[Installer]:
    """They are installed in a copy of their own, where the program cannot find them."""
    job, copy = installer.job, installer.job.resources.scratch("copy")
    for file in job.project.tree.files:
        if (content := untrusted.content(job.copy, file)) is not None:
            untrusted.write(copy, file, content)
    job.progress("installing the dev dependencies for its migrations")
    done = yield from install(replace(job, copy=copy), replace(installer.plan, with_dev=True))
    for folder in sorted(done.installer.folders, key=len):
        if untrusted.is_plain(copy, packages := paths.join(folder, "node_modules")) and (copy / packages).is_dir():
            return replace(installer, tools=(*installer.tools, Mount(copy / packages, _DEV_PACKAGES)))
    return installer


def _commands(installer: Installer) -> Iterator[str]:
    manifest, project = installer.plan.layout.manifest, installer.job.project
    for pattern in _SCRIPTS:
        for name, line in manifest.scripts.items():
            # Prisma's own row is the one that asks no questions.
            is_prismas = any(call.program == "prisma" for call in calls_in(line))
            if re.fullmatch(pattern, name, re.IGNORECASE) and not is_prismas:
                yield f"{installer.plan.manager} run {name}"
    files = [paths.relative(file, project.path) for file in project.files]
    for package, pattern, command in _TOOLS:
        if package in manifest.names:
            found = (file for file in files if re.fullmatch(f"(.*/)?({pattern})", file, re.IGNORECASE))
            yield from (command.format(shlex.quote(file)) for file in found)
