"""Checks out one revision of a repository. None of its code runs, and its credential is written nowhere."""

import os
import re
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from depgap.static.model.errors import DepgapError, InputError

GIT_SECONDS = 900

_URL = re.compile(r"(?P<scheme>https?|ssh|git|file)://(?:(?P<login>[^/]*)@)?(?P<host>[^/]*)(?P<path>.*)", re.S)
_SCP_LIKE = re.compile(r"\w[\w.-]*@(?P<host>\w[\w.-]*):(?P<path>[^@]*)")
_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
# Set when depgap is called from a git hook; they would point every command at the caller's own repository.
_AIMING = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|(ALTERNATE_)?OBJECT_DIRECTOR\w+)")
_HELPER = """!f() { printf 'username=%s\\npassword=%s\\n' "$DEPGAP_GIT_USER" "$DEPGAP_GIT_PASSWORD"; }; f"""


class GitError(DepgapError):
    """git could not supply the files."""


@dataclass(frozen=True, slots=True)
class Remote:
    url: str  # without a credential
    name: str
    revision: str = ""
    folder: str = "."  # the project's, within the repository
    login: tuple[str, str] | None = field(default=None, repr=False)


def remote_of(text: str) -> Remote | None:
    """`URL` or `URL#REVISION`; None for anything that is not meant as a git address."""
    address, _, revision = text.partition("#")
    match = _URL.fullmatch(address) or _SCP_LIKE.fullmatch(address)
    if match is None and "://" not in text:
        return None
    web = address.startswith("http")
    # A login with a raw `/` or `#` is cut short, and the rest of it would pass for a host or a path.
    if match is None or "?" in address or "@" in revision or (web and "@" in match["path"]):
        raise InputError(
            "a git URL cannot be used as it is written",
            "Use https, http, ssh, git or file, with no query, and percent-encode a user name or password.",
        )
    name = f"{match['host']}/{match['path'].strip('/')}".removesuffix(".git") + (f"#{revision}" if revision else "")
    if match.re is _SCP_LIKE or not match["login"]:
        return Remote(address, name, revision)
    user, _, password = match["login"].partition(":")
    if not web:
        return Remote(f"{match['scheme']}://{user}@{match['host']}{match['path']}", name, revision)
    url = f"{match['scheme']}://{match['host']}{match['path']}"
    return Remote(url, name, revision, login=(unquote(user), unquote(password)))


def check_out(remote: Remote, folder: Path) -> str:
    """Fill an empty folder, and return the commit."""
    start_repository(folder)
    revision = remote.revision or "HEAD"
    fetch = ("fetch", "--quiet", "--no-recurse-submodules")
    try:
        git(folder, *fetch, "--depth=1", "--", remote.url, revision, remote=remote)
        wanted = "FETCH_HEAD"
    except GitError as error:
        if not re.search("shallow|remote ref|unadvertised|not our ref", error.message):
            raise
        # A plain file server cannot give a shallow copy, and no server knows an abbreviated commit.
        everything = ("+HEAD:refs/default", "+refs/heads/*:refs/remotes/*", "+refs/tags/*:refs/tags/*")
        git(folder, *fetch, "--", remote.url, *everything, remote=remote)
        wanted = remote.revision or "refs/default"
    commit = commit_of(folder, wanted)
    if commit is None:
        raise GitError(f"the repository has no revision {revision}")
    git(folder, "checkout", "--quiet", "--detach", "--no-recurse-submodules", commit)
    return commit


def start_repository(folder: Path) -> None:
    git(folder, "init", "--quiet", "--template=")
    # This outranks the repository's .gitattributes, which could otherwise start any filter that the caller has set up.
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/attributes").write_text("* -filter\n")


def commit_of(folder: Path, revision: str) -> str | None:
    with suppress(GitError):
        return git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return None


def git(folder: Path, *arguments: str, remote: Remote | None = None) -> str:
    settings, variables = list(_SETTINGS), _variables()
    if remote and remote.login:
        # Through the environment, for this host alone, and past any helper that would save it.
        origin = "/".join(remote.url.split("/")[:3])
        settings += ["credential.helper=", f"credential.{origin}.helper={_HELPER}"]
        variables = {**variables, "DEPGAP_GIT_USER": remote.login[0], "DEPGAP_GIT_PASSWORD": remote.login[1]}
    argv = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
    status, output, complaint = _run(argv, folder, variables)
    if status:
        for secret in filter(None, remote.login if remote and remote.login else ()):
            complaint = complaint.replace(secret, "****")
        lines = complaint.strip().splitlines() or [f"exit status {status}"]
        reason = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
        raise GitError(f"git {arguments[0]} failed: {reason.removeprefix('fatal: ')}")
    return output.strip()


def _variables() -> Mapping[str, str]:
    kept = {name: value for name, value in os.environ.items() if not _AIMING.fullmatch(name)}
    return {**kept, "GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file", "LC_ALL": "C"}


def _run(argv: list[str], folder: Path, variables: Mapping[str, str]) -> tuple[int, str, str]:
    try:
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # with no terminal, ssh cannot stop to ask a question
        )
    except FileNotFoundError:
        raise GitError("git is not installed", "install it to audit a URL or a revision") from None
    with process:
        try:
            output, complaint = process.communicate(timeout=GIT_SECONDS)
        except subprocess.TimeoutExpired:
            raise GitError(f"git took more than {GIT_SECONDS} s") from None
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    return process.returncode, os.fsdecode(output), complaint.decode(errors="replace")
