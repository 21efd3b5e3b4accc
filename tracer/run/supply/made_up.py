"""A value of the right type for a variable, from its name and the lines that use it. None of them leads anywhere."""

import base64
import re

from depgap.static.model.project import Analysis
from depgap.tracer.run.exercise.values import WORD as WORD

DATABASE_DRIVER = re.compile(r"psycopg|pg8000|asyncpg|aiopg|postgres|^pg$|mysql|mariadb|sqlite|mongo|motor")

_LOGIN = f"{WORD}:{WORD}"
_SECRET = WORD + "0123456789abcdef" * 4
_DATABASE_URL = re.compile(
    r"(DATABASE|DB|SQL|POSTGRES|POSTGRESQL|PG|DATASOURCE|JDBC|DIRECT)_?(URL|URI|DSN)|CONNECTION_STRING"
)
_ESSENTIAL = re.compile(
    r"(KEY|TOKEN|SECRET|PASSWORD|PASS|SALT)$|(DATABASE|DB|MONGO\w*)_(UR[LI]|HOST|NAME|USER\w*|PORT)$"
)
# By a declared driver: the scheme, the dialect that SQLAlchemy needs for it, and the port. The first that fits counts.
_DRIVERS = (
    (r"asyncpg", "postgresql", "+asyncpg", 5432),
    (r"psycopg2", "postgresql", "+psycopg2", 5432),
    (r"psycopg", "postgresql", "+psycopg", 5432),
    (r"pg8000", "postgresql", "+pg8000", 5432),
    (r"postgres|^pg(-promise)?$|neondatabase", "postgresql", "", 5432),
    (r"aiomysql", "mysql", "+aiomysql", 3306),
    (r"pymysql", "mysql", "+pymysql", 3306),
    (r"mysql-connector-python", "mysql", "+mysqlconnector", 3306),
    (r"mysql|mariadb", "mysql", "", 3306),
    (r"mongo|^motor$", "mongodb", "", 27017),
    (r"aiosqlite", "sqlite", "+aiosqlite", 0),
    (r"^@prisma/client$", "postgresql", "", 5432),
)
# By the lines that use it.
_BY_USE = (
    (r"Literal\[['\"]([\w-]+)|enum\(\[\s*['\"]([\w-]+)|valid\(['\"]([\w-]+)", ""),
    (r"\bbool(ean)?\b|parseBoolean", "false"),
    (r"\b(int|float|parseInt|parseFloat|parseLong|Number|number|atoi|stoi)\b", "1"),
    (r"json\.loads|JSON\.parse|:\s*[Dd]ict\b", "{}"),
    (r":\s*[Ll]ist\[", "[]"),
)
# By the name.
_BY_NAME = (
    (r"MONGO.*(UR[LI]|STRING)", f"mongodb://localhost:27017/{WORD}"),
    (r"(REDIS|CACHE|BROKER).*(UR[LI]|DSN)|RESULT_BACKEND", "redis://localhost:6379/0"),
    (r"MONGO.*PORT$", "27017"),
    (r"REDIS.*PORT$", "6379"),
    (r"(POSTGRES|PG).*PORT$", "5432"),
    (r"MYSQL.*PORT$", "3306"),
    (r"(^|_)PORT$", "8000"),
    (r"FERNET", base64.urlsafe_b64encode(_SECRET[:32].encode()).decode()),
    (r"(BOT|TELEGRAM).*TOKEN$", f"1234567890:{_SECRET[:35]}"),
    (r"CRON", "0 0 * * *"),
    (r"ALGORITHM$", "HS256"),
    (r"LOG_?LEVEL$", "INFO"),
    (r"REGION$", "us-east-1"),
    (r"(^|_)(TZ|TIME_?ZONE)$", "UTC"),
    (r"(^|_)(ENV|ENVIRONMENT)$", "production"),
    (r"ALLOWED_HOSTS$", "*"),
    (r"(UR[LI]|ENDPOINT|ORIGINS?|DSN|WEBHOOK)$", f"https://{WORD}.invalid"),
    (r"(HOST|HOSTNAME|SERVER)$", "localhost"),
    (r"(EMAIL|_FROM)$", f"{WORD}@example.org"),
    (r"(DIR|FOLDER|ROOT)$", "/tmp"),
    (r"(PATH|FILE)$", f"/tmp/{WORD}"),
    (r"(KEY|TOKEN|SECRET|SALT)$", _SECRET[:64]),
)
_SOUNDS_LIKE = (
    (r"^(DEBUG|(USE|IS|ENABLE)_)|_(ENABLED|DEBUG|TLS|SSL|SECURE)$", "false"),
    (
        r"(_ID|TIMEOUT|TTL|SIZE|LIMIT|COUNT|SECONDS|MINUTES|HOURS|DAYS|_MS|INTERVAL|WORKERS|ROUNDS|EXPIRES_IN)$|^M(AX|IN)_",
        "60",
    ),
)


def value_for(name: str, analysis: Analysis, uses: str) -> str:
    name = name.upper().replace(".", "_")
    if "MONGO" not in name and _DATABASE_URL.search(name):
        return _database_url(analysis)
    if re.fullmatch(r"(\w+_)?(DB|DATABASE)_PORT", name) and "MONGO" not in name:
        return str(_driver(analysis)[2] or 5432)
    for table, text in ((_BY_NAME, name), (_BY_USE, uses), (_SOUNDS_LIKE, name)):
        for pattern, value in table:
            if found := re.search(pattern, text):
                return value or found[found.lastindex or 0]
    return WORD


def is_essential(name: str) -> bool:
    """By its name, few programs do without it. Others may switch on a feature that nobody asked for."""
    return bool(_ESSENTIAL.search(name))


def is_database_url(value: str) -> bool:
    return value.startswith(("postgresql", "mysql", "sqlite", "mongodb", "jdbc:"))


def _database_url(analysis: Analysis) -> str:
    scheme, dialect, port = _driver(analysis)
    names = {claim.name for claim in analysis.claims}
    if any("jdbc" in name or "spring" in name or name.count(":") == 1 for name in names):
        return f"jdbc:{scheme}://localhost:{port}/{WORD}" if port else f"jdbc:h2:mem:{WORD}"
    scheme += dialect if any(re.search("sqlalchemy|sqlmodel", name) for name in names) else ""
    login = "" if scheme == "mongodb" else f"{_LOGIN}@"
    return f"{scheme}://{login}localhost:{port}/{WORD}" if port else f"{scheme}:////tmp/{WORD}.db"


def _driver(analysis: Analysis) -> tuple[str, str, int]:
    names = [claim.name for claim in analysis.claims if claim.scope == "runtime"]
    names += [extra for claim in analysis.claims for extra in claim.extras]
    for pattern, scheme, dialect, port in _DRIVERS:
        if any(re.search(pattern, name) for name in names):
            return scheme, dialect, port
    return "sqlite", "", 0
