"""Opening a user's file, and comparing the names in it."""

import gzip
import re
import unicodedata
import zlib
from pathlib import Path

from abm.errors import InputError
from abm.memory import require_memory

BYTES_PER_BYTE = 60  # the most that a reader's Python objects take for each byte of the file
BLOCK = 2**20  # bytes
UNREAD = {  # endings: the format, and what to do with it
    ".xlsx .xlsm .xlsb .xls": ("an Excel workbook", "Save the sheet as CSV"),
    ".ods .numbers": ("a spreadsheet", "Save the sheet as CSV"),
    ".zip .tar .tgz .7z .rar .bz2 .xz .zst": ("an archive", "Unpack it first. Only a single .gz file is read as it is"),
    ".parquet .feather .arrow .h5 .hdf5 .rds .rdata .dta .sav": ("a binary table", "Save it as CSV"),
    ".npy .npz .mat .pkl .pickle .gpickle": ("a file of binary objects", "Load it in Python, and pass on its content"),
    ".shp .gpkg .pbf": ("a file of map data", "Save what you need of it as CSV or GraphML"),
    ".png .jpg .jpeg .gif .bmp .tif .tiff .pdf .docx": ("a picture or a document", "Give the data as text"),
}


def suffix_of(path: Path) -> str:
    """The ending that tells the format: .tsp for both a.tsp and A.TSP.GZ."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def unread(path: Path, format_name: str, advice: str) -> InputError:
    return InputError(f"{path} is {format_name}, a format that is not supported. {advice}.")


def read_bytes(path: Path) -> bytes:
    for endings, (format_name, advice) in UNREAD.items():
        if suffix_of(path) in endings.split():
            raise unread(path, f"{format_name} ({suffix_of(path)})", advice)
    content = bytearray()
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while block := file.read(BLOCK):  # a packed file's size says little of what it holds
                content += block
                require_memory(BYTES_PER_BYTE * len(content), f"reading {path}")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is truncated or is not a gzip file: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not content.strip():
        raise InputError(f"{path} is empty")
    return bytes(content)


def read_lines(path: Path) -> list[str]:
    try:
        return read_bytes(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. If it is text, save it as UTF-8.") from error


def folded(name: object) -> str:
    """The same for names that differ only in letter case, in spacing, or in how their accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def bare(name: object) -> str:
    """A column's name without its unit, spaces or marks: `freeflowtime` for `Free Flow Time (min)`."""
    return re.sub(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]", "", folded(name))
