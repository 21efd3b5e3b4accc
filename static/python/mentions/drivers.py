"""What a URL, a framework's setting or a standard module selects without naming it."""

import re
from collections.abc import Iterator

_POSTGRES = ("psycopg2", "psycopg")
_MYSQL = ("MySQLdb", "pymysql")
_ORACLE = ("cx_Oracle", "oracledb")
# The default drivers of SQLAlchemy, Django, Celery and fsspec.
_BY_SCHEME = {
    "postgresql": _POSTGRES,
    "postgres": _POSTGRES,
    "postgis": _POSTGRES,
    "mysql": _MYSQL,
    "mariadb": _MYSQL,
    "oracle": _ORACLE,
    "mssql": ("pyodbc",),
    "redis": ("redis",),
    "rediss": ("redis",),
    "sentinel": ("redis",),
    "amqp": ("amqp",),
    "amqps": ("amqp",),
    "pyamqp": ("amqp",),
    "sqs": ("boto3", "pycurl"),
    "mongodb": ("pymongo",),
    "db": ("sqlalchemy",),
    "s3": ("s3fs",),
    "gs": ("gcsfs",),
    "abfs": ("adlfs",),
    "socks5": ("socks", "socksio"),
    "socks5h": ("socks", "socksio"),
    "duckdb": ("duckdb_engine",),
    "snowflake": ("snowflake.sqlalchemy",),
    "bigquery": ("sqlalchemy_bigquery",),
}
_BY_DIALECT = {
    "mysqldb": ("MySQLdb",),
    "mysqlconnector": ("mysql.connector",),
    "mariadbconnector": ("mariadb",),
    "cx_oracle": ("cx_Oracle",),
    "psycopg_async": ("psycopg",),
    "srv": ("pymongo", "dns"),
}
_BY_SETTING = {
    "db.backends.postgresql": _POSTGRES,
    "db.backends.postgis": _POSTGRES,
    "django.contrib.postgres": _POSTGRES,
    "db.backends.mysql": _MYSQL,
    "db.backends.oracle": _ORACLE,
    "cache.backends.redis": ("redis",),
    "memcached.PyMemcacheCache": ("pymemcache",),
    "memcached.PyLibMCCache": ("pylibmc",),
    "hashers.Argon2": ("argon2",),
    "hashers.BCrypt": ("bcrypt",),
    "template.backends.jinja2": ("jinja2",),
    "storages.backends.s3": ("boto3",),
    "storages.backends.gcloud": ("google.cloud.storage",),
    "storages.backends.azure": ("azure.storage.blob",),
}
# What the standard library falls back on where the system lacks something.
BEHIND_STANDARD_MODULE = {
    "zoneinfo": ("tzdata",),
    "curses": ("windows-curses",),
    "readline": ("pyreadline3", "pyreadline", "gnureadline"),
}
_URL = re.compile(r"(?<![\w+])([a-z][a-z0-9_+]*)://")


def selected_modules(text: str) -> Iterator[str]:
    for scheme in _URL.findall(text) if "://" in text else ():
        first, *dialects = scheme.split("+")
        if not dialects or first == "db":
            yield from _BY_SCHEME.get(first, ())
        for dialect in dialects:
            yield from _BY_DIALECT.get(dialect) or _BY_SCHEME.get(dialect) or (dialect,)
    for setting, modules in _BY_SETTING.items():
        if setting in text:
            yield from modules
