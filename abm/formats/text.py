"""Opening a user's file, and comparing the names in it."""

import unicodedata
from pathlib import Path

from abm.errors import InputError
from abm.memory import require_memory

BYTES_PER_BYTE = 60  # the most that a reader's Python objects take for each byte of the file


def read_bytes(path: Path) -> bytes:
    try:
        require_memory(BYTES_PER_BYTE * path.stat().st_size, f"reading {path}")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not content.strip():
        raise InputError(f"{path} is empty")
    return content


def read_lines(path: Path) -> list[str]:
    try:
        return read_bytes(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def folded(name: object) -> str:
    """The same for names that differ only in letter case, in spacing, or in how their accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())
