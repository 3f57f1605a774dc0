"""`abm report`"""

import argparse
import contextlib
from pathlib import Path

from abm.cli.model_command import whole
from abm.cli.parser import Parser
from abm.errors import InputError
from abm.experiments.statistics import Study
from abm.visualization.report import FORMATS, Report


def main(words: list[str]) -> None:
    parser = Parser(prog="abm report", description="Means with confidence intervals, for results from --out.")
    add = parser.add_argument
    add("folders", type=Path, nargs="+", metavar="DIR")
    add("--metric", action="append", default=[], metavar="NAME", help="Only this metric. May be repeated.")
    add("--window", type=_window, metavar="FIRST:LAST", help="Average each run over these ticks, not just its last.")
    add("--baseline", metavar="CASE", help="Add differences from this case, or from OPTION=VALUE.")
    add(
        "--range",
        type=_range,
        action="append",
        default=[],
        metavar="NAME=LOW:HIGH",
        help="The limits of a metric, which its intervals keep to. An end left out is open. May be repeated.",
    )
    add(
        "--flag",
        action="append",
        default=[],
        metavar="NAME",
        help="This metric's 1 and 0 mean true and false. May be repeated.",
    )
    add("--confidence", type=float, default=0.95, metavar="C", help="(default: 0.95)")
    add(
        "--out",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="Also write a .csv, .tex, .html or .pdf file, or all four into a folder. May be repeated.",
    )
    add("--force", action="store_true", help="Replace files that exist.")
    given = parser.parse_all(words)
    if not 0 < given.confidence < 1:
        raise InputError(f"must lie between 0 and 1, as 0.95 does, not {given.confidence}", "confidence")
    files = [file for out in given.out for file in _files(out)]
    if not given.force and (there := [file for file in files if file.exists()]):
        raise InputError(f"{there[0]} exists. Choose another name, or add --force to replace it.", "out")

    plotted = any(file.suffix.lower() in (".html", ".pdf") for file in files)
    study = Study.read(given.folders, given.metric, plotted or given.window is not None, dict(given.range), given.flag)
    report = Report(study, given.confidence, given.window, given.baseline)
    for file in files:
        content = FORMATS[file.suffix.lower()](report)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        except OSError as error:
            raise InputError(f"cannot write {file}: {error.strerror}", "out") from error
    print(report.text())
    print(
        f"\nWrote {', '.join(map(str, files))}" if files else "\nFor plots, add --out report.html or --out report.pdf"
    )


def _files(out: Path) -> list[Path]:
    if out.is_dir() or not out.suffix:
        return [out / f"report{suffix}" for suffix in FORMATS]
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"{out} must be a folder, or end in {', '.join(FORMATS)}", "out")
    return [out]


def _range(text: str) -> tuple[str, tuple[float, float]]:
    name, _, ends = text.rpartition("=")
    with contextlib.suppress(ValueError):
        low, high = ends.split(":")
        limits = float(low or "-inf"), float(high or "inf")
        if name and limits[0] <= limits[1]:
            return name, limits
    raise argparse.ArgumentTypeError(f"write NAME=LOW:HIGH, such as sheep=0: or profit=: for no limits, not {text!r}")


def _window(text: str) -> tuple[int, int]:
    first, colon, last = text.partition(":")
    if not colon:
        raise argparse.ArgumentTypeError(f"write FIRST:LAST, or FIRST: for the rest of the run, not {text!r}")
    return whole(0)(first or "0"), whole(0)(last) if last else 2**62
