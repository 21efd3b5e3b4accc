"""What a program's own words say about why it stopped. The patterns cover every ecosystem."""

import re
from collections.abc import Sequence
from itertools import takewhile

_TERMINAL_CODES = re.compile(r"\x1b(\[[0-9;?]*[ -/]*[@-~]|[=>78]|\(B)")
_LONGEST_LINE = 1000
SHORT_OUTPUT = 25


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


COMPLAINT = _any_of(r"error\b|exception\b|\bfail(ed|ure)\b|\bfatal\b|could ?n[o']t|\bunable to\b|\bcannot\b|[✗❌]")
NON_FATAL = _any_of(r"warn|fall(ing|s)? ?back|skipping|\bignor|continu|using default|instead|\bexpected\b")
ABSENCE = _any_of(
    r"install|missing|no module|not found|requires?\b|not available|unavailable|error loading",
    r"(unable to|could ?n[o']t|cannot|failed to) (find|import|load|locate)|no such file|\bno .{0,40}\bfound",
)
NETWORK = _any_of(
    r"connection ?refused|name or service not known|failure in name resolution|network is unreachable",
    r"failed to resolve|could not (resolve|translate) host|nodename nor servname|getaddrinfo|gaierror",
    r"\bE(CONNREFUSED|NOTFOUND|AI_AGAIN|NETUNREACH|HOSTUNREACH)\b|UnknownHostException|ConnectException",
    r"max retries exceeded|ServerSelection\w*Error|NoBrokersAvailable",
    r"(can't|cannot|could ?n[o']t) connect to(?! X server| (the )?display)",
    r"communications link failure|Error while fetching server API version|net::ERR_(INTERNET_|NAME_NOT_)",
)
ABOUT_NETWORK = _any_of(r"connect|network|download|fetch|request|timed? ?out|unreachable|internet|resolve")
DEVICE = _any_of(
    r"no display name|\$DISPLAY|\bX server\b|(open|connect to) (the )?display|KeyError: 'DISPLAY'",
    r"DisplayNameError|Gtk couldn't be initialized",
    r"Qt platform plugin|no available video device|HeadlessException",
    r"no default (in|out)put device|no such audio device",
    r"(open|access) (the )?(camera|webcam|video source)|no NVIDIA driver|no CUDA GPUs|Error querying device",
)
OTHER_RELEASE = _any_of(r"(not (available|supported)|unsupported|no support).{0,40}\bDebian\b")
PRIVILEGE = _any_of(r"operation not permitted|must be run as root|requires? root|root privileges|read-only file system")
USAGE = re.compile(r"\W*usage\b\s*(:|$)", re.IGNORECASE)
_HELP_OPTION = re.compile(r"\s+(-\w, +)?--help  .*\[boolean\]")  # yargs prints no line of usage
ARGUMENTS = _any_of(
    r"arguments? (is|are) required|missing (required )?(argument|option|command|operand)|not enough (non-option )?arg",
    r"(please|must) (specify|provide|supply|pass|give)",
    r"no (input|command|arguments?|files?) (\w+ )?(given|specified|provided)",
    r"required option|expected (at least )?(one|\d+) arguments?|\b(try|use|see|run)\b.{0,60}--help",
)
STDIN = _any_of(
    r"EOFError|EOF when reading|(?-i:Aborted[!.]$|^Abort$)|No line found|NoSuchElementException|ERR_USE_AFTER_CLOSE",
    r"not a (tty|terminal)|inappropriate ioctl for device|setupterm|cbreak\(\) returned ERR",
    r"invoke .java\.io\.Console\.|\bno console\b",
)
PROMPT = re.compile(r"[:?>] ?\Z")  # a question that waits on its own line
_SECRET = r"(api[ _-]?key|access[ _-]?key|token\b|secret|credentials?\b|password|env(ironment)? var|\.env\b)"
_UNSET = (
    r"(not (been )?(set|found|defined|provided|configured)|missing|required|please|\b(set|no|locate)\b"
    r"|must be (provided|defined|specified|configured|supplied))"
)
KEY = _any_of(
    rf"{_SECRET}.{{0,80}}{_UNSET}",
    rf"{_UNSET}.{{0,80}}{_SECRET}",
    r"validation errors? for \w*(Settings|Config)",
    r"(?-i:\b[A-Z]+(_[A-Z]+)+)\W.{0,30}(not set|must be set)",
)
FILE = _any_of(
    r"FileNotFound|no such file or directory|\bENOENT\b|NoSuchFileException",
    r"(could ?n[o']t|cannot|unable to) (open|read(?! propert))",
    r"(file|folder|directory|path|image|\.\w{2,5}\b)\W.{0,80}(not found|does ?n[o']t exist)",
    r"\bno .{0,30}(files?|images?) found",
)


def without_codes(output: str) -> str:
    return _TERMINAL_CODES.sub("", output).replace("\r\n", "\n")


def output_lines(output: str) -> list[str]:
    lines = without_codes(output).splitlines()
    return [line[:_LONGEST_LINE].rstrip() for line in lines if line.strip()]


def first(pattern: re.Pattern[str], lines: Sequence[str]) -> str | None:
    return next((line.strip() for line in lines if pattern.search(line)), None)


def last_words(lines: Sequence[str], failed: bool) -> list[str]:
    """The lines that may say why it stopped. After exit 0 only a closing complaint does."""
    if failed:
        return list(lines[-15:])
    # A long output is work done, and may show off its error handling on the way.
    unbroken = len(list(takewhile(COMPLAINT.search, reversed(lines[-6:]))))
    return complaints(lines[-6:] if len(lines) <= SHORT_OUTPUT else lines[-max(2, unbroken) :])


def complaints(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if COMPLAINT.search(line) and not NON_FATAL.search(line)]


def shows_usage(lines: Sequence[str]) -> bool:
    """Usage text in place of work, as opposed to a hint after it."""
    first_lines = lines if len(lines) <= SHORT_OUTPUT else lines[:8]
    return any(map(USAGE.match, first_lines)) or any(map(_HELP_OPTION.match, lines[:100]))


def names(word: str, text: str) -> int | None:
    """Where the text holds this name as a whole word, however its separators are spelled."""
    spelled = "[-_.]".join(re.escape(part) for part in re.split(r"[-_.]", word))
    match = re.search(rf"(?<![\w/])(?:lib)?{spelled}(?![\w/])", text, re.IGNORECASE)
    return match.start() if match else None
