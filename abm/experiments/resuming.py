"""Whether a sweep may go on in a folder: only if all its runs, old and new, belong together."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from abm.errors import InputError
from abm.experiments.design import Design
from abm.experiments.dispatch import dispatch
from abm.experiments.job import Finished, News
from abm.experiments.measure import Plan
from abm.experiments.pools import Pool
from abm.experiments.provenance import DECISIVE, Sources
from abm.experiments.reads import digest
from abm.experiments.record import text_of
from abm.experiments.tables import POSITION

LONGEST_REPLAY = 60  # seconds
FURTHER_REPLAYS = 10  # seconds, for the other settings together
MOST_REPLAYS = 32
MOST_REPEATS = 8  # of a replay that differs, to see whether the model ever gives the same twice


def refuse_any(changes: Iterable[str], folder: Path) -> None:
    if change := next(iter(changes), None):
        raise InputError(f"cannot resume the sweep in {folder}: {change}. Put it back, or choose a new folder.")


def design_changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """Only more runs, values and cases may be added."""

    def differences(before: dict, after: dict, names: Iterable[str], prefix: str = "") -> Iterator[str]:
        for name in names:
            was, now = (text_of(side[name]) if side.get(name) is not None else "not set" for side in (before, after))
            if was != now:
                yield f"{prefix}{name} was {was}, and is now {now}"

    if old.get("kind") != "sweep":
        yield "it holds a single run"
    yield from differences(old["versions"], new["versions"], DECISIVE, "the version of ")
    yield from differences(old, new, ("model", "seed", "seeds", *Plan._fields))
    yield from differences(old["settings"], new["settings"], old["settings"] | new["settings"])
    if old["runs"] > new["runs"]:
        yield f"it has {old['runs']} runs of each setting, not {new['runs']}"
    if old["vary"].keys() != new["vary"].keys():
        yield f"it varies {', '.join(old['vary']) or 'nothing'}"
    for name, values in old["vary"].items():
        for value in sorted(set(map(text_of, values)) - set(map(text_of, new["vary"][name]))):
            yield f"the value {value} of {name} has been left out"
    if new["cases"] and not old["cases"]:
        yield "it has no cases"
    for label, options in old["cases"].items():
        if label not in new["cases"]:
            yield f"the case {label} has been left out"
        yield from differences(options, new["cases"][label], options | new["cases"][label], f"in case {label}, ")


class Replays:
    """A digest of one quick run of each setting. Doing these again shows changes that no file's digest does.

    Python sees no read that is made from C, nor an environment variable, nor a server.
    """

    def __init__(self, design: Design, stored: dict[str, dict[str, Any]]) -> None:
        self.design, self.stored = design, dict(stored)  # by the setting's key

    def consider(self, news: Finished) -> None:
        run, point = divmod(int(news.positions[0]), len(self.design.points))
        is_wanted = len(self.stored) < MOST_REPLAYS and self.design.keys[point] not in self.stored
        if is_wanted and not news.error and news.seconds < LONGEST_REPLAY:
            self.stored[self.design.keys[point]] = {
                "run": run,
                "seconds": round(news.seconds, 3),
                "digest": _digest(news),
            }

    def changes(self, pool: Pool, seeds: np.ndarray, sources: Sources) -> Iterator[str]:
        def replay(position: int) -> Finished:
            heard: list[News] = []
            dispatch(pool, np.array([position]), seeds, heard.append)
            return next(news for news in heard if isinstance(news, Finished))

        quickest = sorted(self.stored.items(), key=lambda item: item[1]["seconds"])
        spent = np.cumsum([stored["seconds"] for _, stored in quickest])
        for key, stored in quickest[: max(1, int((spent < FURTHER_REPLAYS).sum()))]:
            point = self.design.keys.index(key)
            again = replay(position := stored["run"] * len(self.design.points) + point)
            if _digest(again) == stored["digest"]:
                sources.take(again.reads)
                continue
            repeats = int(np.clip(LONGEST_REPLAY // max(again.seconds, 1e-3), 1, MOST_REPEATS))
            if any(_digest(replay(position)) != _digest(again) for _ in range(repeats)):
                logging.getLogger("abm").warning(
                    "One seed gives this model different results, so only its files and code could be checked."
                )
                return
            outcome = f"fails with {again.error}" if again.error else "gives other results"
            which = f"run {stored['run']}" + f" with {self.design.points[point]}" * bool(self.design.columns)
            yield f"{which} now {outcome}, so something that the model reads has changed"


def _digest(news: Finished) -> str:
    """Of all that the first of these runs has in any table."""
    content = []
    for name, table in sorted(news.tables().items()):
        rows = table.filter(table[POSITION].to_numpy() == news.positions[0]).drop_columns(POSITION)
        for heading in sorted(rows.column_names):
            column = rows[heading].to_numpy()
            content.append((name, heading, column.tolist() if column.dtype == object else digest(column.tobytes())))
    return digest(repr(content).encode())[:16]
