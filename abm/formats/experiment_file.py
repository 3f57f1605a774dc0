"""Experiments in TOML, and their cases in TOML or CSV."""

import csv
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from abm.engine.errors import InputError, suggest
from abm.formats.table import NUMBER, SEPARATORS, fill_out, rows_of, top_rows, use_decimal_points
from abm.formats.text import read_lines

KEYS = ("model", "settings", "vary", "cases", "runs", "ticks", "seed", "every", "agents")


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
    if isinstance(cases := experiment.get("cases"), str):
        experiment["cases"] = path.parent / cases
    elif cases is not None:
        experiment["cases"] = _cases(cases, path)
    return experiment


def read_cases(path: Path, options: Collection[str]) -> dict[str, dict[str, Any]]:
    """A TOML table per case, or a CSV row per case under a header that names some of the model's `options`."""
    if path.suffix.lower() == ".toml":
        tables = read_toml(path)
        return _cases(tables.get("cases", tables), path)
    try:
        names, rows = _table(
            read_lines(path),
            {name.lower(): name for name in options} | {name: name for name in [*options, "case"]},
            path,
        )
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}") from error
    cases: dict[str, dict[str, Any]] = {}
    for index, (number, cells) in enumerate(rows):
        given = {name: _located(cell, path) for name, cell in zip(names, cells, strict=True) if name and cell}
        label = given.pop("case", "" if "case" in names else str(index))
        if not label or label in cases:
            raise InputError(f"{path}, line {number}: each case needs a label of its own")
        cases[label] = given
    return cases


def _table(lines: list[str], known: dict[str, str], path: Path) -> tuple[list[str], list]:
    def named(cell: str) -> str:
        owner, dot, setting = cell.partition(".")
        return known.get(owner, known.get(owner.lower().replace("-", "_"), owner)) + dot + setting.lower()

    def familiar(cells: list[str]) -> int:
        return sum(named(cell).partition(".")[0] in known.values() for cell in cells)

    tops = [(row, separator) for separator in SEPARATORS.strip(" ") for row in top_rows(lines, separator)]
    if not tops:
        raise InputError(f"{path} is empty")
    (line, header), separator = max(tops, key=lambda top: (familiar(top[0][1]), len(top[0][1])))
    names, rows = [named(cell) for cell in header], [row for row in rows_of(lines, separator) if row[0] > line]
    if not rows:
        raise InputError(f"{path} needs a header that names options, and a row for each case")
    fill_out(rows, names, line, path)
    values = [cell for _, cells in rows for cell in cells if NUMBER.fullmatch(cell)]
    if separator != "," and any("," in value for value in values) and any("." in value for value in values):
        raise InputError(
            f"{path} has numbers with a comma and numbers with a point. Use one decimal mark, and no other."
        )
    # Between commas, "3,4" is a cell. Between semicolons, a cell is written [3,4].
    for index in range(len(names)) if separator != "," else ():
        use_decimal_points(rows, index, separator)
    return names, rows


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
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
    if match and (file := beside.parent / match[1]).is_file():
        return file.as_posix() + (match[2] or "")
    return value
