"""Made-up text for an argument or a prompt, and the small files that it may name."""

import io
import re
import struct
import wave
import zipfile
import zlib
from functools import cache

from depgap.tracer.ecosystems.job import INPUTS
from depgap.tracer.run.exercise.values import WORD

FOLDER = f"{INPUTS}/{WORD}"
_PROSE = "A made-up sentence. Another one follows it.\n"
_TEXTS = {
    "txt": _PROSE,
    "csv": "id,name,date,value,text\n" + "".join(f"{n},{WORD}{n},2024-01-{n:02},{n * n},words\n" for n in range(1, 13)),
    "json": f'[{{"id": 1, "name": "{WORD}", "value": 2}}]\n',
    "md": f"# Title\n\n{_PROSE}",
    "html": f"<html><body><p>{_PROSE}</p></body></html>\n",
    "xml": f'<items><item id="1"><name>{WORD}</name></item></items>\n',
    "yaml": f"name: {WORD}\n",
    "toml": f'name = "{WORD}"\n',
    "log": f'127.0.0.1 - - [15/Jan/2024:10:00:00 +0000] "GET /{WORD} HTTP/1.1" 200 2\n',
    "py": "value = 1\n",
    "js": "const value = 1;\n",
}
_SUFFIXES = (*_TEXTS, "png", "wav", "pdf", "xlsx", "zip")
_OTHER_NAMES = {
    **dict.fromkeys(("image", "img", "photo", "picture", "jpg", "jpeg"), "png"),
    "audio": "wav",
    "excel": "xlsx",
    "markdown": "md",
    "yml": "yaml",
    "archive": "zip",
    "dataset": "csv",
}
_FORMAT = re.compile(rf"\b({'|'.join((*_SUFFIXES, *_OTHER_NAMES))})s?\b")
_IS_OUTPUT = re.compile(r"\b(out(put|file|dir)?|dest(ination)?|dst|save|o)\b")
_IS_FOLDER = re.compile(r"(dir|directory|directories|folder|root|repo)s?\b")
_IS_FILE = re.compile(r"(file|filename|path)s?\b|^(input|in|i|f|src|source|config|document)s?$")
# By its name, or by the words of its prompt. The first that fits counts.
_BY_WORDS = (
    (r"\b(ur[li]|link|endpoint|website)s?\b", f"http://{WORD}.invalid/"),
    (r"\be ?mail", f"{WORD}@example.org"),
    (r"\b(host|hostname|ip|server|domain)\b", "localhost"),
    (r"\bport\b", "8000"),
    (r"\b(column|col)s?\b", "text"),  # of the CSV file
    (r"\b(date|since|until)\b|yyyy", "2024-01-15"),
    (r"\byear\b", "2024"),
    (r"pass ?(word|phrase)", f"{WORD.title()}-{WORD}-1"),
    (r"\b(n|id|num|number|count|size|amount|age|index|limit|length|width|height|port|choice|option)s?\b", "1"),
    (r"\b(name|title|text|message|description|query|word|user|username)s?\b", WORD),
)


def text_for(name: str, kind: str = "", description: str = "") -> str | None:
    """None where nothing says what it should be."""
    name, kind, description = _words(name), kind.lower(), description.lower()
    if number := re.match("int|float|decimal", kind):
        return "8000" if "port" in name.split() else "1" if number[0] != "int" else "2"
    if "date" in kind:
        return "2024-01-15"
    # Only where it is offered, since a URL chooses a driver.
    if "sqlite" in description and re.search(r"\b(ur[li]|dsn|connection)\b", name):
        return f"sqlite:///{INPUTS}/{WORD}.db"
    is_path = bool(re.search("path|file|dir", kind))
    by_words = next((value for pattern, value in _BY_WORDS if re.search(pattern, name)), None)
    if not (is_path or _IS_FILE.search(name) or _IS_FOLDER.search(name)):
        # An example with a dot or a slash may name a host or a file.
        if example := re.search(r"(?:e\.g\.|example)[,:]? ['\"]?(\w[\w:-]*)(?![\w./:-])", description):
            return example[1]
        if by_words:
            return by_words
    said = f"{name} {kind} {description}"
    suffix = [*suffixes_named(said), "txt"][0]
    is_output = bool(_IS_OUTPUT.search(name)) or description.startswith("output")
    if _IS_FOLDER.search(f"{name} {kind}") or (_IS_FOLDER.search(said) and "file" not in f"{name} {description[:30]}"):
        return INPUTS if is_output else FOLDER
    if is_output:
        return f"{INPUTS}/{WORD}.{suffix}"
    if is_path or _IS_FILE.search(name) or _FORMAT.fullmatch(name) or re.search(r"\b(file|path)", description):
        return f"{FOLDER}/{WORD}.{suffix}"
    return next((value for pattern, value in _BY_WORDS if re.search(pattern, description)), None)


def suffixes_named(text: str) -> list[str]:
    """Of the files that the text speaks of."""
    return [_OTHER_NAMES.get(word, word) for word in _FORMAT.findall(text)]


def content_of(suffix: str) -> bytes:
    return dict(files())[f"{WORD}/{WORD}.{suffix}"]


@cache
def files() -> tuple[tuple[str, bytes], ...]:
    """By their paths under INPUTS."""
    contents = {suffix: text.encode() for suffix, text in _TEXTS.items()}
    contents |= {"png": _png(), "wav": _wav(), "pdf": _pdf(), "xlsx": _xlsx(), "zip": _zip({f"{WORD}.txt": _PROSE})}
    return tuple((f"{WORD}/{WORD}.{suffix}", content) for suffix, content in contents.items())


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()


def _png(side: int = 64) -> bytes:
    rows = b"".join(b"\0" + bytes((row, 128, 255 - row)) * side for row in range(side))
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _wav() -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(b"\0\x10\0\xf0" * 4000)
    return buffer.getvalue()


def _pdf() -> bytes:
    objects = (
        "Catalog/Pages 2 0 R",
        "Pages/Kids[3 0 R]/Count 1",
        "Page/Parent 2 0 R/MediaBox[0 0 99 99]/Resources<<>>",
    )
    text, table = "%PDF-1.4\n", "xref\n0 4\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n<</Type/{body}>>\nendobj\n"
    return f"{text}{table}trailer\n<</Size 4/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF\n".encode()


def _xlsx() -> bytes:
    """Enough for a library to know the format and to load its reader."""
    return _zip({"xl/workbook.xml": "<workbook/>"})


def _zip(members: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return buffer.getvalue()
