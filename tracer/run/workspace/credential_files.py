"""Tells the files that hold credentials, and takes the credentials out of an installer's settings."""

import os
import re
from pathlib import Path

from depgap.static import paths
from depgap.static.logins import SECRET_NAME, URL, public_url, without_login
from depgap.static.text import text_or_nothing

# A person's logins to tools. No project needs them in order to run, so they stay out even when committed.
_LOGINS = re.compile(
    r"(?:^|/)(?:[._]netrc|\.pypirc|\.git-credentials|\.dockercfg|\.docker/config\.json|\.aws/(?:credentials|sso/.*)"
    r"|\.(?:cargo|gem|config/git)/credentials(?:\.toml)?|\.config/(?:gcloud|gh)/.*|\.vault-token|\.s3cfg|\.boto"
    r"|\.terraformrc|\.databrickscfg|settings-security\.xml|pypoetry/auth\.toml)$"
)
_SECRETS = re.compile(
    r"(?:^|/)(?:\.(?:ssh|gnupg|aws|azure|kube|envs|secrets)/.*"
    r"|\.env(?:rc)?(?:[-_.][^/]*)?|[^/]+\.env|env\.(?:local|prod|production|staging)|\.dev\.vars"
    r"|\.?(?:secrets?|credentials?|tokens?)|\.?(?:secrets?|credentials)(?:\.\w+)?\.(?:json|ya?ml|toml|ini|txt|properties)"
    r"|client_secret[^/]*\.json|token\.(?:json|pickle|txt)|kaggle\.json|kubeconfig|\.pgpass|\.my\.cnf|\.htpasswd"
    r"|\.sentryclirc|[^/]+\.(?:key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate(?:\.backup)?))$",
    re.IGNORECASE,
)
_PUBLIC = re.compile(r"example|sample|template|tmpl|default|\.dist$|trust|public|\.pub$|\.[cm]?[jt]s$|\.py$", re.I)
# Source is not searched for keys: a library that reads them holds the same words.
_KEY_SUFFIXES = ("", ".key", ".pem", ".crt", ".p8", ".asc", ".json", ".txt", ".priv", ".ovpn", ".bak")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+[\w+/]")
_LARGEST_KEY_FILE = 32 * 1024

_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?npmrc|\.yarnrc(?:\.ya?ml)?|\.?bunfig\.toml|pip\.(?:conf|ini)|(?:uv|pdm|poetry)\.toml|\.condarc"
    r"|(?:gradle|local|key|keystore|signing)\.properties|(?:[^/]*[-_.])?settings\.xml|\.mvn/(?:maven|jvm)\.config)$"
)
_NOT_AN_NPM_SETTING = r"(?m)^(?![ \t]*(?:[^\s#;].*=.*|[a-z-]*[ \t]*)$).*\n?"  # a comment may hold an old token
_NPM_LOGIN = r"(?m)^[ \t#;]*(?:\S*:)?_(?:authToken|auth|password)\"?[ \t=].*\n?"
# The name stays, since a build script that reads an undefined property fails.
_ASSIGNMENT = rf"(?im)((?:{SECRET_NAME}|AuthIdent)\"?[ \t]*[=:][ \t]*)(?!(?:true|false|\d+(?:\.\d+)+)\s*$)"
_VALUE = r"(?:\"[^\"\n]*\"|'[^'\n]*'|\S(?:.*\\\r?\n)*[^\r\n]*)"
_XML_VALUE = rf"(?is)(<[\w.-]*{SECRET_NAME}>|<name>[^<]*{SECRET_NAME}</name>\s*<value>)(?:<!\[CDATA\[.*?\]\]>|[^<])+"
_NAMES_A_REGISTRY = r"(?i)registry|index|repo|mirror|channel|<url>|^\s*(?:- |url\b|\w+://)"


def is_login(path: str) -> bool:
    return _LOGINS.search(path) is not None


def is_secret(root: Path, path: str) -> bool:
    """Whether it holds a program's own secrets or a private key. A committed one is part of what people get."""
    name = paths.name_of(path)
    if _SECRETS.search(path) and not _PUBLIC.search(name):
        return True
    may_be_key = os.path.splitext(name)[1] in _KEY_SUFFIXES
    return may_be_key and _PRIVATE_KEY.search(text_or_nothing(root, path, _LARGEST_KEY_FILE)) is not None


def is_installer_settings(path: str) -> bool:
    return _SETTINGS.search(path) is not None


def without_credentials(path: str, text: str) -> str:
    """An installer's settings, with all that is no credential left as it is."""
    if path.endswith(".xml"):
        text = re.sub(_XML_VALUE, r"\1", text)
    else:
        if path.endswith("npmrc"):
            text = re.sub(_NOT_AN_NPM_SETTING, "", text)
        empty = '""' if path.endswith((".yml", ".yaml", ".toml")) else ""
        text = re.sub(_ASSIGNMENT + _VALUE, rf"\1{empty}", re.sub(_NPM_LOGIN, "", text))
    return "".join(map(_with_public_urls, text.splitlines(keepends=True)))


def _with_public_urls(line: str) -> str:
    public = public_url if re.search(_NAMES_A_REGISTRY, line) else without_login
    return re.sub(URL, lambda url: public(url[0]), line)
