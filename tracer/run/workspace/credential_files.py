"""Tells the files that hold credentials, and takes the credentials out of an installer's settings."""

import os
import re
from pathlib import Path

from depgap.static import paths
from depgap.static.logins import ISSUED_TOKEN, SECRET_NAME, URL, login_of, public_url, reads_as_name, without_login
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
_PUBLIC = re.compile(r"example|sample|template|tmpl|default|\.dist$|trust|public|\.pub$", re.I)
_SOURCE = re.compile(r"\.(?:[cm]?[jt]s|py|java|kt|h|hpp|rb|php)$")
# Ordinary code and data have such names too, so what the file holds decides.
_SUGGESTIVE = re.compile(
    r"(?:^|[-_.]|api|set|(?-i:(?<=[a-z])(?=[A-Z])))"
    r"(?:secret|cred|credential|key|token|passw(?:or)?d|env|envvar|vars|export|private|local)s?\d*(?:[-_.]|$)",
    re.IGNORECASE,
)
_ONLY_FOR_SECRETS = re.compile(r"(?i)(?:.*[-_.])?(?:secrets?|creds|credentials|passwords|api[-_]?keys?)\.\w+")
_HAS_LOGIC = re.compile(r"\b(?:def|class|function|return)\b|=>")
_LITERAL = re.compile(r"""(?:[=:]|#define \w+)\s*["'][^"'\n]""")
_NAMED_VALUE = rf"(?i){SECRET_NAME}(?:_?\d+)?[\"']?(?:: str)?(?:[ \t]*[=:][ \t]*| (?=\"))"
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
    if not _PUBLIC.search(name):
        if _has_name(_SECRETS, path) and not re.search(r"\.(?:[cm]?[jt]s|py)$", name):
            return True
        if _holds_a_secret(root, path):
            return True
    if name in ("auth.json", "auth.toml", "NuGet.Config", "nuget.config"):  # the first is often a page's translations
        return _HOLDS_A_LOGIN.search(text_or_nothing(root, path, _LARGEST_KEY_FILE)) is not None
    may_be_key = os.path.splitext(name)[1] in _KEY_SUFFIXES
    return may_be_key and _PRIVATE_KEY.search(text_or_nothing(root, path, _LARGEST_KEY_FILE)) is not None


def is_source(path: str) -> bool:
    return _SOURCE.search(path) is not None


def _holds_a_secret(root: Path, path: str) -> bool:
    """For `secrets.py`, `env.sh` or `openai_key.txt`. Code that only reads its secrets from elsewhere holds none."""
    name = _COPY_SUFFIX.sub("", paths.name_of(path)) or paths.name_of(path)
    is_suggestive = _SUGGESTIVE.search(name) and not re.search(r"(?i)^test_|[._](?:test|spec)\.", name)
    if is_installer_settings(path) or not (is_suggestive or name.endswith(".txt")):
        return False
    text = text_or_nothing(root, path, _LARGEST_KEY_FILE)
    has_token = re.search(ISSUED_TOKEN, text) is not None
    if has_token or not is_suggestive:
        return has_token
    if is_source(name):
        if _ONLY_FOR_SECRETS.fullmatch(name) and not _HAS_LOGIC.search(text):
            return _LITERAL.search(text) is not None
        values = re.findall(rf"""{_NAMED_VALUE}["']([^\s"'{{}}()\[\]\\]{{8,}})["']""", text)
        return any(re.search(r"\d", value) and not reads_as_name(value.replace("/", "-").lower()) for value in values)
    if len(text.split()) == 1 and re.search(r"(?i)(?:key|token|secret|password)\d*(?:\.txt)?$", name):
        return True
    if any(re.fullmatch(r".*:[^$]+", login_of(url)) for url in re.findall(URL, text)):
        return True
    # In data, `key` and `token` are also the names of ordinary fields.
    values = re.findall(rf"""{_NAMED_VALUE}["']?([^\s"'$`{{\[<][^\s"',]*)""", text)
    is_script = name.endswith((".sh", ".bash", ".zsh", ".fish", ".bat", ".cmd", ".ps1"))
    return any(is_script or (len(value) >= 8 and not reads_as_name(value)) for value in values)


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
