"""TSPLIB instances and tours: Reinelt, TSPLIB 95. Cities are numbered from 1."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from abm.errors import InputError, suggest
from abm.formats.cities import LARGEST, Cities
from abm.formats.text import read_lines

type Section = list[tuple[int, str]]  # lines, with their numbers

AXES = {"EUC_2D": 2, "CEIL_2D": 2, "ATT": 2, "GEO": 2, "MAN_2D": 2, "MAX_2D": 2, "EUC_3D": 3, "MAN_3D": 3, "MAX_3D": 3}
# A triangle read by columns is the other one read by rows.
UPPER = ("UPPER_ROW", "UPPER_DIAG_ROW", "LOWER_COL", "LOWER_DIAG_COL")
LOWER = ("LOWER_ROW", "LOWER_DIAG_ROW", "UPPER_COL", "UPPER_DIAG_COL")
KEYWORD = re.compile(r"\s*+(?:(\w+_SECTION|EOF)\b\s*:?|([A-Z][\w ]*+)\s*:|(DIMENSION|\w*TYPE|\w+_FORMAT)\s)(.*)", re.I)


def is_tsplib(lines: list[str]) -> bool:
    return any(
        re.match(r"\s*(DIMENSION[\s:]+\d|EDGE_WEIGHT_|NODE_COORD_)", line, re.IGNORECASE) for line in lines[:100]
    )


def parse(lines: list[str], path: Path) -> Cities:
    header, sections = _parts(lines)
    if header.get("TYPE", "TSP") not in ("TSP", "ATSP"):
        raise InputError(f"{path} has the TYPE {header['TYPE']}. An instance is a TSP or an ATSP.")
    if "FIXED_EDGES_SECTION" in sections:
        raise InputError(f"{path} has a FIXED_EDGES_SECTION, which ants cannot obey. Remove it to solve the rest.")
    if not re.fullmatch(r"0*[1-9]\d{0,11}", header.get("DIMENSION", "")):
        raise InputError(f"{path} needs a line such as `DIMENSION: 52`, with the number of cities")
    count, measure = int(header["DIMENSION"]), header.get("EDGE_WEIGHT_TYPE", "")
    if measure not in (known := [*AXES, "EXPLICIT"]):
        raise InputError(f"{path} needs a known EDGE_WEIGHT_TYPE, not {measure!r}. {suggest(measure, known)}")
    needed = "EDGE_WEIGHT_SECTION" if measure == "EXPLICIT" else "NODE_COORD_SECTION"
    if needed not in sections:
        raise InputError(f"{path} has no {needed}. Is it truncated?")
    if measure != "EXPLICIT":
        return Cities(measure, _points(sections[needed], count, AXES[measure], path))
    matrix = _matrix(sections[needed], count, header.get("EDGE_WEIGHT_FORMAT", ""), path)
    display = sections.get("DISPLAY_DATA_SECTION")
    return Cities(measure, _points(display, count, 2, path) if display else None, matrix)


def read_tour(path: Path) -> list[int]:
    """The first tour in a file."""
    section = _parts(read_lines(path))[1].get("TOUR_SECTION")
    if not section:
        raise InputError(f"{path} has no TOUR_SECTION")
    numbers = [*_numbers(section, path).tolist(), -1]
    if not all(number == int(number) for number in numbers):
        raise InputError(f"{path}: a tour lists cities by their whole numbers")
    return [int(number) for number in numbers[: numbers.index(-1)]]


def tour_text(tour: Sequence[int], length: float) -> str:
    header = ["NAME : best.tour", f"COMMENT : Length {length:.15g}", "TYPE : TOUR", f"DIMENSION : {len(tour)}"]
    return "\n".join([*header, "TOUR_SECTION", *map(str, tour), "-1", "EOF", ""])


def _parts(lines: list[str]) -> tuple[dict[str, str], dict[str, Section]]:
    """The first word of each header line's value, and each section's lines."""
    header: dict[str, str] = {}
    sections: dict[str, Section] = {}
    current: Section = []
    for number, line in enumerate(lines, 1):
        if found := KEYWORD.match(line):
            name, line = (found[1] or found[2] or found[3]).strip().upper(), found[4]
            if name == "EOF":
                break
            if not found[1]:
                header[name] = "".join(line.upper().split()[:1])
                continue
            current = sections.setdefault(name, [])
        if line.strip():
            current.append((number, line))
    return header, sections


def _numbers(section: Section, path: Path, may_be_inf: bool = False) -> np.ndarray:
    """All at once, which is quick. Only if that fails are the lines read one by one, to name the faulty one."""
    with contextlib.suppress(ValueError):
        numbers = np.array(" ".join(line for _, line in section).split(), float)
        if _usable(numbers, may_be_inf):
            return numbers
    return np.concatenate([_numbers_in(line, path, may_be_inf) for line in section])


def _numbers_in(line: tuple[int, str], path: Path, may_be_inf: bool) -> np.ndarray:
    try:
        numbers = np.array(line[1].split(), float)
    except ValueError as error:
        raise InputError(f"{path}, line {line[0]}: {error}. Write numbers like 1234.5, between spaces.") from None
    if not _usable(numbers, may_be_inf):
        raise InputError(f"{path}, line {line[0]}: numbers must be finite, and no larger than {LARGEST:g}")
    return numbers


def _usable(numbers: np.ndarray, may_be_inf: bool) -> bool:
    return bool(((np.abs(numbers) <= LARGEST) | (may_be_inf & np.isposinf(numbers))).all())


def _points(section: Section, count: int, axes: int, path: Path) -> np.ndarray:
    numbers = _numbers(section, path)
    if len(section) != count:
        raise InputError(f"{path} declares a DIMENSION of {count} cities but lists {len(section)}")
    for number, line in section:
        if len(line.split()) != 1 + axes:
            raise InputError(f"{path}, line {number}: a city is its number and {axes} coordinates. Is it truncated?")
    rows, waiting = numbers.reshape(count, -1), set(range(1, count + 1))
    for (number, _), city in zip(section, rows[:, 0].tolist(), strict=True):
        if city not in waiting:
            raise InputError(f"{path}, line {number}: number the cities from 1 to {count}, each once, not {city:g}")
        waiting.remove(city)
    return rows[rows[:, 0].argsort(), 1:]


def _matrix(section: Section, count: int, layout: str, path: Path) -> np.ndarray:
    if layout not in (known := ["FULL_MATRIX", *UPPER, *LOWER]):
        raise InputError(f"{path} needs a known EDGE_WEIGHT_FORMAT, not {layout!r}. {suggest(layout, known)}")
    weights = _numbers(section, path, may_be_inf=True)
    skip = int("DIAG" not in layout)
    expected = count**2 if layout == "FULL_MATRIX" else count * (count + 1) // 2 - skip * count
    if len(weights) != expected:
        raise InputError(
            f"{path} declares a DIMENSION of {count} cities, whose {layout} has {expected} weights, "
            f"but it lists {len(weights)}"
        )
    if layout == "FULL_MATRIX":
        return weights.reshape(count, count)
    matrix = np.zeros((count, count))
    rows, columns = np.triu_indices(count, skip) if layout in UPPER else np.tril_indices(count, -skip)
    matrix[rows, columns] = matrix[columns, rows] = weights
    return matrix
