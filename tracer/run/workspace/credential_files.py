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
    r"|\.terraformrc|\.databrickscfg|settings-security\.xml|(?:pypoetry/auth|\.modal)\.toml|\.authinfo|\.gitcookies"
    r"|\.dockerconfigjson|(?:\.?composer|containers)/auth\.json|\.config/hub|\.oci/config|\.passwd-s3fs|\.mylogin\.cnf"
    r"|\.dvc/config\.local)$"
)
_SECRETS = re.compile(
    r"(?:^|/)(?:\.(?:ssh|gnupg|aws|azure|kube|envs|secrets)/.*"
    r"|\.env(?:rc)?(?:[-_.][^/]*)?|[^/]+\.env|env\.(?:local|prod|production|staging)|\.dev\.vars"
    r"|\.?tokens|\.?secrets\.sh|\.[^/]*[-_](?:key|pass)|[^/]*(?:accessKeys|rootkey)\.csv|token\.pickle"
    # A settings or text file, or one with no suffix, named after what it holds: `aws_credentials`, `api-key.txt`.
    r"|(?:[^/]*[-_.])?(?:secrets?|creds|credentials?|token|vault[-_]pass|(?:api|secret|deploy)[-_]?keys?)"
    r"(?:(?:\.\w+)?\.(?:json|ya?ml|toml|ini|txt|properties|csv))?"
    r"|(?:client_secret|[^/]*service[-_]?account|[^/]*firebase-adminsdk)[^/]*\.json|(?:kaggle|local\.settings)\.json"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|cookies\.txt|rclone\.conf|kubeconfig|\.pgpass|\.pg_service\.conf|\.my\.cnf|\.htpasswd"
    r"|(?:(?:db|root|admin|postgres|mysql|redis)[-_])?passwords?(?:\.txt)?|\.sentryclirc"
    r"|\.Renviron|\.bundle/config|\.gradle/init\.gradle(?:\.kts)?"
    r"|[^/]+\.(?:key|p12|pkcs12|pfx|jks|keystore|keytab|ppk|kdbx|kubeconfig|session|tfvars(?:\.json)?|tfstate))$",
    re.IGNORECASE,
)
_PUBLIC = re.compile(r"example|sample|template|tmpl|default|\.dist$|trust|public|\.pub$|\.[cm]?[jt]s$|\.py$", re.I)
# Source is not searched for keys: a library that reads them holds the same words.
_KEY_SUFFIXES = ("", ".key", ".pem", ".crt", ".p8", ".asc", ".json", ".txt", ".priv", ".ovpn", ".bak")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+[\w+/]")
_HOLDS_A_LOGIN = re.compile(r'http-basic|github-oauth|gitlab-token|pypi-token|"(?:auths|bearer)"|SourceCredentials')
_LARGEST_KEY_FILE = 32 * 1024

_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?npmrc|\.yarnrc(?:\.ya?ml)?|\.?bunfig\.toml|pip\.(?:conf|ini)|(?:uv|\.?pdm|poetry)\.toml"
    r"|\.(?:condarc|pnpmrc|gemrc|hgrc|gitconfig|lfsconfig|flaskenv)"
    r"|(?:gradle|local|key|keystore|signing)\.properties|(?:[^/]*[-_.])?settings\.xml|\.mvn/(?:maven|jvm)\.config)$"
)
_COPY_SUFFIX = re.compile(r"(?:~|\.(?:bak|backup|old|orig|save|local))$")
_NOT_AN_NPM_SETTING = r"(?m)^(?![ \t]*(?:[^\s#;].*=.*|[a-z-]*[ \t]*)$).*\n?"  # a comment may hold an old token
_NPM_LOGIN = r"(?m)^[ \t#;]*(?:\S*:)?_(?:authToken|auth|password)\"?[ \t=].*\n?"
# The name stays, since a build script that reads an undefined property fails.
_ASSIGNMENT = rf"(?im)((?:{SECRET_NAME}|AuthIdent)\"?[ \t]*[=:][ \t]*)(?!(?:true|false|\d+(?:\.\d+)+)\s*$)"
_VALUE = r"(?:\"[^\"\n]*\"|'[^'\n]*'|\S(?:.*\\\r?\n)*[^\r\n]*)"
_XML_VALUE = rf"(?is)(<[\w.-]*{SECRET_NAME}>|<name>[^<]*{SECRET_NAME}</name>\s*<value>)(?:<!\[CDATA\[.*?\]\]>|[^<])+"
_NAMES_A_REGISTRY = r"(?i)registry|index|repo|mirror|channel|<url>|^\s*(?:- |url\b|\w+://)"


def is_login(path: str) -> bool:
    return _has_name(_LOGINS, path)


def is_secret(root: Path, path: str) -> bool:
    """Whether it holds a program's own secrets or a private key. A committed one is part of what people get."""
    name = paths.name_of(path)
    if _has_name(_SECRETS, path) and not _PUBLIC.search(name):
        return True
    if name in ("auth.json", "auth.toml", "NuGet.Config", "nuget.config"):  # the first is often a page's translations
        return _HOLDS_A_LOGIN.search(text_or_nothing(root, path, _LARGEST_KEY_FILE)) is not None
    may_be_key = os.path.splitext(name)[1] in _KEY_SUFFIXES
    return may_be_key and _PRIVATE_KEY.search(text_or_nothing(root, path, _LARGEST_KEY_FILE)) is not None


def is_installer_settings(path: str) -> bool:
    return _has_name(_SETTINGS, path)


def _has_name(names: re.Pattern[str], path: str) -> bool:
    """A backup holds what the file did."""
    return any(map(names.search, {path, _COPY_SUFFIX.sub("", path)}))


def without_credentials(path: str, text: str) -> str:
    """An installer's settings, with all that is no credential left as it is."""
    path = _COPY_SUFFIX.sub("", path)
    if path.endswith(".xml"):
        text = re.sub(_XML_VALUE, r"\1", text)
    else:
        if path.endswith(("npmrc", ".pnpmrc")):
            text = re.sub(_NOT_AN_NPM_SETTING, "", text)
        empty = '""' if path.endswith((".yml", ".yaml", ".toml")) else ""
        text = re.sub(_ASSIGNMENT + _VALUE, rf"\1{empty}", re.sub(_NPM_LOGIN, "", text))
    return "".join(map(_with_public_urls, text.splitlines(keepends=True)))


def _with_public_urls(line: str) -> str:
    public = public_url if re.search(_NAMES_A_REGISTRY, line) else without_login
    return re.sub(URL, lambda url: public(url[0]), line)
