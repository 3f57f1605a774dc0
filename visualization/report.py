"""A study's statistics as text, CSV, LaTeX, one self-contained HTML page, and PDF."""

import base64
import io
import json
import math
import reprlib
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from abm.experiments.record import text_of
from abm.experiments.statistics import CUT, Study
from abm.formats.table import inert

MOST_LINES = 60  # of a metric's table on the terminal
ROWS_ON_A_PAGE = 35  # in LaTeX, where an ordinary table runs off the bottom
PAGES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)


class Report:
    def __init__(self, study: Study, confidence: float, window: tuple[int, int] | None, baseline: str | None) -> None:
        self.study = study.over_window(*window) if window else study
        self.confidence, self.baseline = confidence, baseline
        self.table = self.study.against(baseline, confidence) if baseline else self.study.summary(confidence)
        self.when = "at the end of each run"
        if window:
            self.when = f"over ticks {window[0]:,} to {min(window[1], study.series['tick'].max()):,}"

    def notes(self) -> list[str]:
        runs, experiments = self.study.runs, self.study.experiments
        notes = [f"Means {self.when}, with {self.confidence * 100:g}% confidence intervals."]
        if self.baseline:
            notes.append(f"Differences are from {self.baseline}.")
        if failed := runs["error"].notna().sum():
            notes.append(f"{failed:,} runs failed, and count as missing. The first: {runs['error'].dropna().iloc[0]}")
        for metric, text in self.study.not_numbers.items():
            if metric not in self.study.metrics:
                notes.append(f"{metric} is left out, since it is never a number. Its first value is {_brief(text)}.")
        for folder, (done, planned) in self.study.progress.items():
            if done < planned:
                notes.append(f"{folder} is unfinished: it has {done:,} of {planned:,} runs.")
        return [", ".join(dict.fromkeys(experiment["model"] for experiment in experiments.values())), *notes]

    def remarks(self, metric: str) -> list[str]:
        """What a reader of this metric's table must know."""
        remarks = []
        if (text := self.study.not_numbers.get(metric)) is not None:
            runs = f"{len(text):,} of {len(self.study.runs):,} runs"
            remarks.append(f"It is not a number in {runs}, which count as missing. The first is {_brief(text)}.")
        if self.table.loc[self.table["metric"] == metric, "interval"].eq(CUT).any():
            low, high = self.study.range_of(metric, self.study.runs)
            limits = " and ".join(f"{end:g}" for end in (low, high) if math.isfinite(end))
            remarks.append(f"Intervals are cut at {limits}.")
            if metric not in self.study.ranges:
                remarks[-1] += f" No run goes further. If one could, give --range {metric}=LOW:HIGH."
        return remarks

    def tables(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """For each metric, a table of text to be read."""
        for metric, rows in self.table.groupby("metric", sort=False):
            method = "Wilson" if metric in self.study.flags else "Student"
            shown = {name: rows[name].map(text_of, na_action="ignore").fillna("") for name in self.study.factors}
            shown |= {"runs": rows["runs"].astype(str), "missing": rows["missing"].astype(str)}
            shown |= {"mean": rows["mean"].map(_number), f"interval ({method})": _range(rows, "")}
            if self.baseline:
                shown |= {"difference": rows["difference"].map(_number), "its interval": _range(rows, "difference_")}
            yield metric, pd.DataFrame(shown)

    def text(self) -> str:
        blocks = []
        for metric, table in self.tables():
            lines = [metric, table.to_string(index=False, max_rows=MOST_LINES), *self.remarks(metric)]
            if len(table) > MOST_LINES:
                lines.append(f"These are {MOST_LINES} of {len(table):,} settings. The files of --out have them all.")
            blocks.append("\n".join(lines))
        return "\n\n".join(["\n".join(self.notes()), *blocks])

    def csv(self) -> bytes:
        return self.table.map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n").encode()

    def latex(self) -> bytes:
        needs = "These tables need \\usepackage{booktabs,longtable} and \\usepackage[T1]{fontenc}."
        blocks = [textwrap.indent("\n".join([needs, *self.notes(), ""]), "% ")]
        factors = len(self.study.factors)
        for metric, table in self.tables():
            # In braces, a cell that starts with [ or * cannot pass for an argument of the \\ before it.
            style = table.style.hide().format("{{{}}}", escape="latex").format_index(escape="latex", axis="columns")
            caption = _tex(f"{metric}. {' '.join([*self.notes()[1 : 2 + bool(self.baseline)], *self.remarks(metric)])}")
            columns = "l" * factors + "r" * (table.shape[1] - factors)
            form = {"environment": "longtable"} if len(table) > ROWS_ON_A_PAGE else {"position_float": "centering"}
            blocks.append(style.to_latex(hrules=True, caption=caption, column_format=columns, **form))
        return "\n".join(blocks).encode()

    def html(self) -> bytes:
        sections = []
        for metric, table in self.tables():
            pictures = [picture(figure) for figure in self._figures(metric)]
            sections.append({"metric": metric, "table": table, "pictures": pictures, "remarks": self.remarks(metric)})
        page = PAGES.get_template("report_page.txt")
        designs = {folder: json.dumps(experiment, indent=2) for folder, experiment in self.study.experiments.items()}
        return page.render(
            notes=self.notes(), sections=sections, factors=len(self.study.factors), designs=designs
        ).encode()

    def pdf(self) -> bytes:
        """A figure a page, each cropped to its size, for \\includegraphics[page=N]."""
        import matplotlib
        from matplotlib.backends.backend_pdf import PdfPages

        # Journals refuse Matplotlib's default, Type 3 fonts.
        with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(content := io.BytesIO()) as pages:
            for metric in self.study.metrics:
                for figure in self._figures(metric):
                    pages.savefig(figure)
        return content.getvalue()

    def _figures(self, metric: str) -> list:
        from abm.visualization.report_plots import figures  # Matplotlib is slow to import, and a table needs none

        return figures(self.study, metric, self.confidence, self.when)


FORMATS: dict[str, Callable[[Report], bytes]] = {
    ".csv": Report.csv,
    ".tex": Report.latex,
    ".html": Report.html,
    ".pdf": Report.pdf,
}


def picture(figure: Any) -> dict[str, str]:
    """A figure as a page holds it. Its label is its caption."""
    figure.savefig(svg := io.BytesIO(), format="svg")
    return {"svg": base64.b64encode(svg.getvalue()).decode(), "text": figure.get_label()}


def _brief(texts: pd.Series) -> str:
    return reprlib.repr(texts.iloc[0])


def _number(value: float) -> str:
    if pd.isna(value):
        return ""
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def _range(rows: pd.DataFrame, prefix: str) -> pd.Series:
    low, high = rows[f"{prefix}low"], rows[f"{prefix}high"]
    return (low.map(_number) + " to " + high.map(_number)).where(low.notna(), "")


def _tex(text: str) -> str:
    return pd.DataFrame([[text]]).style.format(escape="latex").hide().hide(axis="columns").to_string().strip()
