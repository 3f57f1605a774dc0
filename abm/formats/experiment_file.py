"""Experiments in TOML, and their cases in TOML or CSV."""

import os
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from abm.errors import InputError, suggest
from abm.formats.layout import read_table
from abm.formats.table import Table
from abm.formats.text import folded, read_lines, suffix_of

KEYS = ("model", "settings", "vary", "cases", "runs", "ticks", "seed", "every", "agents", "collect_final")


def read_experiment(path: Path) -> dict[str, Any]:
    """Its keys, with `learner.rate` as one name. Files that it names are found from its own folder."""
    experiment = read_toml(path)
    for key in experiment:
        if key not in KEYS:
            raise InputError(
                f"{path}: unknown key {key!r}. {suggest(key, KEYS)} A model's options go under [settings]."
            )
    if not isinstance(experiment.get("model"), str):
        raise InputError(f'{path} must name a model, as in: model = "ants"')
    experiment["model"] = _located(experiment["model"], path)
    for key in experiment.keys() & {"settings", "vary"}:
        experiment[key] = _options(experiment[key], path, key)
    if isinstance(cases := experiment.get("cases"), str) and "\0" not in cases:
        experiment["cases"] = path.parent / cases
    elif cases is not None:
        experiment["cases"] = _cases(cases, path)
    return experiment


def read_cases(path: Path, options: Collection[str]) -> dict[str, dict[str, Any]]:
    """A TOML table per case, or a CSV row per case under a header that names some of the model's `options`."""
    if suffix_of(path) == ".toml":
        tables = read_toml(path)
        return _cases(tables.get("cases", tables), path)
    known = {folded(name): name for name in options} | {name: name for name in [*options, "case"]}
    names, table = _table(read_lines(path), known, path)
    cases: dict[str, dict[str, Any]] = {}
    for index, (number, *cells) in enumerate(zip(table.lines, *table.columns, strict=True)):
        given = {name: _located(cell, path) for name, cell in zip(names, cells, strict=True) if name and cell}
        label = given.pop("case", "" if "case" in names else str(index))
        if not label or label in cases:
            raise InputError(f"{path}, line {number}: each case needs a label of its own")
        cases[label] = given
    return cases


def _table(lines: list[str], known: dict[str, str], path: Path) -> tuple[list[str], Table]:
    """The options that the columns hold, and the table."""

    def named(cell: str) -> str:
        owner, dot, setting = cell.partition(".")
        owner = known.get(owner, known.get(folded(owner.replace("-", " ")), owner))
        return owner + dot + folded(setting).replace(" ", "_")

    def familiar(cells: list[str], separator: str) -> int:
        """Split at spaces, a title would pass for a header."""
        options = (re.fullmatch(r"(\w+)(\.[\w-]+)?", named(cell)) for cell in cells if separator != " ")
        return sum(option[1] in known.values() for option in options if option)

    table = read_table(lines, path, familiar)
    names = [named(cell) for cell in table.header]
    if not (names and len(table)):
        raise InputError(f"{path} needs a header that names options, and a row for each case")
    table.require_distinct(names)
    labels = table.columns[names.index("case")] if "case" in names else table.row_names
    if labels:
        table.refuse_summary(labels, "a case")
    if table.separator != ",":  # between commas, "3,4" is a cell. Elsewhere a cell is written [3,4].
        values = [column for name, column in zip(names, table.columns, strict=True) if name != "case"]
        for column, cells in zip(values, table.with_points(values), strict=True):
            column[:] = cells
    return names, table


def read_toml(path: Path) -> dict[str, Any]:
    text = "\n".join(read_lines(path))
    if re.search(r"""(\.[ \t]*+[\w"'-]++[ \t]*+){50}""", text):  # tomllib's time grows as the square of their number
        raise InputError(f"{path} has a key with more than 50 dotted parts")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = ' Put a dotted name in quotes: "learner.rate".' if "overwrite" in str(error) else ""
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from error


def _cases(tables: Any, path: Path) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, dict):
        raise InputError(f"{path}: write each case as a table, [cases.LABEL]")
    return {label: _options(table, path, f"the case {label}") for label, table in tables.items()}


def _options(table: Any, path: Path, what: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f"{path}: {what} must be a table of options")
    options: dict[str, Any] = {}
    for name, value in table.items():
        if name == "learner" and isinstance(value, dict):
            options |= {name if key == "name" else f"{name}.{key}": setting for key, setting in value.items()}
        else:
            options[name] = value
    return {name.replace("-", "_"): _located(value, path) for name, value in options.items()}


def _located(value: Any, beside: Path) -> Any:
    """Text that names a file beside this one, alone or as file.py:Name, gets that file's path."""
    if isinstance(value, list):
        return [_located(item, beside) for item in value]
    match = isinstance(value, str) and re.fullmatch(r"([^\0]{1,200}\.[A-Za-z]\w*)(:\w+)?", value)
    if match and os.path.isfile(file := beside.parent / match[1]):  # noqa: PTH113, as Path raises on a long name
        return file.as_posix() + (match[2] or "")
    return value
