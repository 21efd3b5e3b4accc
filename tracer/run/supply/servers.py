"""The database servers that a room can have, and how a project speaks of each. `images/servers.pl` starts them."""

import re
from typing import NamedTuple


class Server(NamedTuple):
    name: str  # as the script knows it
    title: str
    specs: tuple[str, ...]  # of conda-forge
    ports: tuple[int, ...]  # its default first
    scheme: str  # this and the next two are patterns
    words: str  # in the name of a driver, an image, a variable or a socket
    only_its_sql: str = ""  # what the other SQL server would refuse
    client: tuple[str, ...] = ()  # reads SQL from stdin; the account and the database follow

    def is_named_in(self, text: str) -> bool:
        return bool(re.search(self.words, text, re.IGNORECASE))


POSTGRESQL = Server(
    "postgresql",
    "PostgreSQL",
    ("postgresql", "pgvector"),  # a megabyte, and the one common extension that PostgreSQL does not ship
    (5432, 5433, 6432, 6543, 54322),  # then a second cluster, PgBouncer, and Supabase's hosted and local ports
    r"postgres(?:ql)?|postgis",
    r"postgres|postgis|psycopg|asyncpg|aiopg|pg8000|pgvector|pgsql|libpq|timescale|(?<![a-z])pg(?![a-z])|\bPG[A-Z]",
    r"\b(?:BIG)?SERIAL\b|\bJSONB\b|\bTIMESTAMPTZ\b|CREATE EXTENSION",
    ("psql", "--no-psqlrc", "--quiet", "--host=127.0.0.1", "--username"),
)
MYSQL = Server(
    "mysql",
    "MySQL",
    ("mysql-server 8.*", "mysql-client 8.*"),  # 9 has dropped functions that schemas use, such as MD5
    (3306, 3307),  # then the usual port of a container beside a local server
    r"mysql2?|mariadb",
    r"mysql|mariadb|percona|asyncmy",
    r"\bAUTO_INCREMENT\b|\bENGINE ?=",
    ("mysql", "--no-defaults", "--force", "--default-character-set=utf8mb4", "--host=127.0.0.1", "--user"),
)
REDIS = Server(
    "redis",
    "Redis",
    ("valkey-server",),  # the fork that kept an open licence; it speaks the same protocol
    (6379, 6380),  # then its usual port for TLS
    r"rediss?|valkeys?",
    r"redis|valkey|jedis|lettuce|keydb",
)
MONGODB = Server(
    "mongodb",
    "MongoDB",
    ("mongodb",),
    (27017, 27018),  # then a shard's port
    r"mongodb",
    r"mongo|^motor$",
)
SERVERS = (POSTGRESQL, MYSQL, REDIS, MONGODB)

# Too large to give to all: by what a project that needs it says.
EXTENSIONS = (
    (POSTGRESQL, r"(?i)EXTENSION (IF NOT EXISTS )?\W?postgis|backends\.postgis|image: \W?postgis/", "postgis"),
)

# Options of a URL that a lone server with no passwords cannot honour.
DROPPED_OPTIONS = (
    "channel_binding",  # needs a login by SCRAM
    "replicaSet",  # the driver would wait for the other members
    "sslrootcert",  # the real server's authority did not sign the room's certificate
    "tlsCAFile",  # the same
)


def named_in(text: str) -> Server | None:
    """The one that is named last, and so nearest to what follows the text."""
    places = {found.start(): server for server in SERVERS for found in re.finditer(server.words, text, re.IGNORECASE)}
    return places[max(places)] if places else None
