"""The .dpomdp format of the MADP toolbox, as its problems/example.dpomdp describes it.

An agent acts on its latest observation. So a state of the result is a state of the file with a joint observation.
"""

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from abm.engine.table import row_starts
from abm.errors import InputError, suggest
from abm.formats.decision_problem import (
    MOST_AGENTS,
    MOST_WRITTEN,
    SLACK,
    DecisionProblem,
    Moves,
    Names,
    assemble,
    names_of,
)
from abm.formats.text import read_lines

_KEYWORD = re.compile(r"(agents|discount|values|states|start(?:\s+(?:in|ex)clude)?|actions|observations|[TOR])\s*:(.*)")
_CHANCE = re.compile(r"1|\d?\.\d*")  # of the only state, and not its index
_NEEDED = ("agents", "states", "actions", "observations")


def read_dpomdp(path: Path) -> DecisionProblem:
    lines, reader = read_lines(path), _Reader()
    try:
        for reader.line, keyword, body in _statements(lines):
            reader.read(keyword, body)
        reader.line = 0
        return reader.problem()
    except InputError as error:
        raise InputError(f"{path}{f', line {reader.line}' if reader.line else ''}: {error.reason}") from error


def _statements(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each keyword, with its line's number and the lines up to the next keyword."""
    statement: tuple[int, str, list[str]] | None = None
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].strip()
        found = _KEYWORD.fullmatch(text)
        if found or ":" in text or (text and not statement):
            if statement:
                yield statement
            statement = (number, " ".join(found[1].split()), [found[2]]) if found else (number, "", [text])
        elif text and statement:
            statement[2].append(text)
    if statement:
        yield statement


class _Axis:
    """The states, or the joint actions or observations, numbered with the last agent's varying fastest."""

    def __init__(self, what: str, lists: list[list[str]]) -> None:
        self.what, self.shape = what, tuple(_count(words) or len(words) for words in lists)
        self.size = math.prod(self.shape)
        if self.size > MOST_WRITTEN:
            raise InputError(f"there may be {MOST_WRITTEN:,} {'joint ' * (len(lists) > 1)}{what}s")
        self.names = tuple(names_of(_count(words) or words, f"{what}s") for words in lists)
        self.numbers = [{name: number for number, name in enumerate(names)} for names in self.names]

    def matching(self, text: str) -> Sequence[int]:
        words = text.split()
        if words and set(words) == {"*"} and len(words) in (1, len(self.shape)):
            return range(self.size)
        if len(words) == 1 < len(self.shape) and (joint := _index(words[0], self.size)) is not None:
            return [joint]
        if len(words) != len(self.shape):
            raise InputError(f"{text.strip()!r} should name {len(self.shape)} {self.what}{'s' * (len(self.shape) > 1)}")
        found = [0]
        for word, numbers in zip(words, self.numbers, strict=True):
            own = numbers.get(word, _index(word, len(numbers)))
            if own is None and word != "*":
                raise InputError(f"there is no {self.what} {word!r}. {suggest(word, numbers)}")
            each = range(len(numbers)) if own is None else [own]
            found = [before * len(numbers) + number for before in found for number in each]
        return found

    def name(self, joint: int) -> Names:
        return tuple(names[own] for names, own in zip(self.names, np.unravel_index(joint, self.shape), strict=True))


class _Reader:
    def __init__(self) -> None:
        self.line, self.written = 0, 0
        self.header: dict[str, Any] = {}
        # T and O: for a joint action and a state, the chance of each next state or joint observation.
        self.chances: dict[str, dict[tuple[int, int], dict[int, float]]] = {key: defaultdict(dict) for key in "TO"}
        # R: the line and the reward, by joint action, state, next state and joint observation. None stands for all.
        self.rewards: dict[tuple[int | None, ...], tuple[int, float]] = {}

    def read(self, keyword: str, body: list[str]) -> None:
        if not keyword:
            raise InputError(f"{body[0][:40]!r} does not begin with a keyword, such as `agents:` or `T:`")
        if keyword in ("T", "O", "R"):
            self._require(_NEEDED)
            *fields, rest = " ".join(body).split(":")
            if body[0].strip() and ":" not in body[0]:  # the colon before `uniform` or `identity` may be left out
                fields, rest = [body[0]], " ".join(body[1:])
            self._read_entry(keyword, fields, rest.split())
        elif (name := keyword.split()[0]) in self.header:
            raise InputError(f"`{name}:` is given twice")
        else:
            self.header[name] = self._declared(
                keyword, [line.replace(",", " ").split() for line in body if line.strip()]
            )

    def _require(self, keywords: Sequence[str]) -> None:
        for keyword in keywords:
            if keyword not in self.header:
                raise InputError(f"`{keyword}:` {'must come before this' if self.line else 'is missing'}")

    def _declared(self, keyword: str, lines: list[list[str]]) -> Any:
        words = [word for line in lines for word in line]
        match keyword:
            case "agents":
                if not 0 < (agents := _count(words) or len(words)) <= MOST_AGENTS:
                    raise InputError(f"there may be 1 to {MOST_AGENTS} agents")
                return agents
            case "discount":
                return None  # the long-run reward has none, and a Q-learner has its own
            case "values":
                if words not in (["reward"], ["cost"]):
                    raise InputError("`values:` must be reward or cost")
                return words[0]
            case "states":
                return _Axis("state", [words])
            case "actions" | "observations":
                self._require(["agents", "states"])
                if len(lines) != self.header["agents"]:
                    raise InputError(f"`{keyword}:` needs a line for each of the {self.header['agents']} agents")
                return _Axis(keyword[:-1], lines)
        self._require(["states"])
        return self._start(keyword, words, self.header["states"])

    def _start(self, keyword: str, words: list[str], states: _Axis) -> np.ndarray:
        if keyword == "start" and (len(words) > 1 or (states.size == 1 and _CHANCE.fullmatch("".join(words)))):
            return np.array(_numbers(words, states.size))
        listed = np.zeros(states.size, bool)
        for word in dict.fromkeys(["*"] if words == ["uniform"] else words):
            listed[states.matching(word)] = True
        listed ^= keyword == "start exclude"
        return listed / max(listed.sum(), 1)

    def _read_entry(self, keyword: str, fields: list[str], words: list[str]) -> None:
        """The fields pick cells of a table. The words are one number, or a row or matrix for the axes left over."""
        states, actions, observations = (self.header[name] for name in _NEEDED[1:])
        last = [states] if keyword == "T" else [observations] if keyword == "O" else [states, observations]
        axes = [actions, states, *last]
        if not max(len(axes) - 2, 1) <= len(fields) <= len(axes):
            raise InputError(f"write it as `{keyword}: {' : '.join(axis.what for axis in axes)} : number`")
        picked = [axis.matching(field) for axis, field in zip(axes, fields, strict=False)]
        left = [range(axis.size) for axis in axes[len(fields) :]]
        if keyword == "R":
            values = _numbers(words, math.prod(map(len, left)))
            keys: list[Any] = [[None] if isinstance(own, range) else own for own in picked]
            self._spend(math.prod(map(len, keys)) * len(values))
            cells = itertools.product(*keys, *left)
            self.rewards |= {cell: (self.line, value) for cell, value in zip(cells, itertools.cycle(values))}
            return
        table, width, from_states = self.chances[keyword], axes[2].size, [*picked, *left][1]
        rows = len(picked[0]) * len(from_states)
        if left and words == ["identity"] and keyword == "T":
            self._spend(rows)
            table |= {(action, state): {state: 1.0} for action in picked[0] for state in from_states}
        elif not left and len(picked[2]) < width:
            self._spend(rows * len(picked[2]))
            cells_set = dict.fromkeys(picked[2], _numbers(words, 1)[0])
            for key in itertools.product(picked[0], from_states):
                table[key] |= cells_set
        else:
            whole = self._whole_rows(words, width, len(left), states.size)
            self._spend(rows // len(whole) * sum(max(len(row), 1) for row in whole))
            for key, row in zip(itertools.product(picked[0], from_states), itertools.cycle(whole)):
                table[key] = dict(row)

    def _whole_rows(self, words: list[str], width: int, axes_left: int, states: int) -> list[dict[int, float]]:
        """One row that serves for every state, or one for each."""
        if not axes_left or words == ["uniform"]:
            chance = 1 / width if words == ["uniform"] else _numbers(words, 1)[0]
            return [dict.fromkeys(range(width), chance) if chance else {}]
        values = _numbers(words, width * (states if axes_left == 2 else 1))
        return [{at: chance for at, chance in enumerate(row) if chance} for row in itertools.batched(values, width)]

    def _spend(self, cells: int) -> None:
        self.written += cells
        if self.written > MOST_WRITTEN:
            raise InputError(f"a file may describe {MOST_WRITTEN:,} entries. Give a larger problem as arrays.")

    def problem(self) -> DecisionProblem:
        self._require(_NEEDED)
        states, actions, observations = (self.header[name] for name in _NEEDED[1:])
        moving, seeing = self._checked("T", "next state"), self._checked("O", "observations")
        self.written = 0
        self._spend(sum(len(seeing[action, to]) for (action, _), row in moving.items() for to in row))
        # The first observation is drawn as if a random joint action had led to the start.
        first = self.header.get("start", np.full(states.size, 1 / states.size))
        start: dict[tuple[int, int], float] = defaultdict(float)
        for (_, state), row in seeing.items():
            for seen, chance in row.items():
                start[state, seen] += first[state] * chance / actions.size
        pairs = {pair: number for number, pair in enumerate(sorted(start))}
        moves = self._moves(moving, seeing, pairs)
        seen_in = [observations.name(seen) for _, seen in pairs]
        names = tuple(
            states.names[0][state] + (f" ({', '.join(seen)})" if len(pairs) > states.size else "")
            for (state, _), seen in zip(pairs, seen_in, strict=True)
        )
        chances, sees = np.array([start[pair] for pair in pairs]), list(zip(*seen_in, strict=True))
        return assemble(names, actions.names, moves, chances, np.zeros(len(pairs), bool), sees)

    def _checked(self, keyword: str, what: str) -> dict[tuple[int, int], dict[int, float]]:
        """The rows of T or O in order of state, without zeros, and scaled to sum to 1 exactly."""
        states, actions, rows = self.header["states"], self.header["actions"], {}
        for state, action in itertools.product(range(states.size), range(actions.size)):
            row = self.chances[keyword].pop((action, state), {})
            total, negative = sum(row.values()), min(row.values(), default=0) < 0
            if negative or not abs(total - 1) <= SLACK:
                raise InputError(
                    f"the chances of the {what} ({keyword}) for state {states.names[0][state]!r} and action "
                    f"{' '.join(actions.name(action))!r} "
                    + ("must be 0 or more" if negative else f"sum to {total:.6g}, and must sum to 1")
                )
            rows[action, state] = {at: chance / total for at, chance in sorted(row.items()) if chance}
        return rows

    def _moves(self, moving: dict, seeing: dict, pairs: dict[tuple[int, int], int]) -> Moves:
        patterns = {tuple(part is not None for part in key) for key in self.rewards}

        def paid(*cell: int) -> float:
            keys = (tuple(part if used else None for part, used in zip(cell, own, strict=True)) for own in patterns)
            return max((self.rewards.get(key, (0, 0.0)) for key in keys), default=(0, 0.0))[1]  # the latest line's

        entries = (
            (state, action, pairs[to, seen], chance * also, paid(action, state, to, seen))
            for (action, state), row in moving.items()
            for to, chance in row.items()
            for seen, also in seeing[action, to].items()
        )
        table = np.fromiter(entries, [(name, "i8") for name in ("state", "action", "to")] + [("p", "f8"), ("r", "f8")])
        # What happens next does not depend on what was seen, so each pair gets a copy of its state's moves.
        state_of, first = np.array([state for state, _ in pairs]), row_starts(np.bincount(table["state"]))
        counts = np.diff(first)[state_of]
        self.written = 0
        self._spend(counts.sum())
        pair = np.repeat(np.arange(len(pairs)), counts)
        table = table[first[state_of[pair]] + np.arange(len(pair)) - row_starts(counts)[pair]]
        chosen = np.stack(np.unravel_index(table["action"], self.header["actions"].shape), axis=1)
        reward = 0 - table["r"] if self.header.get("values") == "cost" else table["r"]
        return Moves(pair, chosen, table["to"], table["p"], reward[:, None])


def _count(words: list[str]) -> int | None:
    return _index(words[0], 10**18) if len(words) == 1 else None


def _index(word: str, size: int) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 19 and int(word) < size else None


def _numbers(words: list[str], count: int) -> list[float]:
    if len(words) != count:
        raise InputError(f"{count:,} number{'s' * (count > 1)} should follow, not {len(words):,}")
    try:
        values = [float(word) for word in words]
    except ValueError as error:
        raise InputError(f"{str(error).rpartition(': ')[2][:40]} is not a number") from None
    if not all(abs(value) < 1e300 for value in values):
        raise InputError("numbers must be finite")
    return values
