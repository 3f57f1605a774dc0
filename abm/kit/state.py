"""The state of a declared model, and the views of it that rules get. None of them shows a dead agent as living."""

import dataclasses
from typing import Any, Self

import numpy as np

from abm.engine import mistakes
from abm.engine.checks import checked, integer, refuse
from abm.engine.rules import rule
from abm.engine.streams import Stream, below
from abm.engine.struct import Struct, constructible
from abm.errors import InputError, suggest
from abm.kit.declarations import fill
from abm.kit.population import NO_SUCH_AGENT, NOBODY, Population
from abm.spaces.nearby import CHANGED_CROWD

NO_MINDS = "the agents have no minds. Add abm.LearningParams to the bases of the model's params_class."


class State(Struct):
    """Its attributes are the model's declarations. From Python, `agents` and `place` are plain arrays, by row."""

    _lender = "_values"
    _why_absent = dict.fromkeys(("minds", "_senses"), NO_MINDS)

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    @property
    def agents(self) -> np.ndarray:
        return self.population.records

    @property
    def place(self) -> np.ndarray:
        if isinstance(own := vars(self)["place"], np.ndarray):
            return own
        view = self.population.residents.points if isinstance(own, PositionView) else self.population.place.view()
        view.flags.writeable = False
        return view

    def __getattr__(self, name: str) -> Any:
        if not hasattr(vars(self).get("_values"), name) or name.startswith("_"):
            raise AttributeError(f"the state has no {name!r}. {suggest(name, vars(self))}")
        return getattr(self._values, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self) and hasattr(self._values, name):
            fill(self._values._record.reshape(1)[name], value, name)
        elif getattr(self, name, None) is not value:  # as it is after +=
            cure = f"Write {name}[:] = ..." if np.ndim(getattr(self, name, 0)) else "Declare it with abm.per_model"
            raise InputError(f"{mistakes.caller()}: state.{name} cannot be replaced. {cure}")

    def _replace(self, **fields: Any) -> Self:
        return type(self)(**vars(self) | fields)


class Options(Struct):
    """`state.params`: the options that are numbers, flags, tuples of them, or choices."""

    def __init__(self, **options: Any) -> None:
        vars(self).update(options)

    def __setattr__(self, name: str, value: Any) -> None:
        raise InputError(f"{mistakes.caller()}: to change an option, call model.set({name}=...)")


@dataclasses.dataclass
class _OfLiving(Struct):
    """A loop over it leaves out the dead, and the rows that are spare."""

    population: Any

    @rule
    def __len__(self) -> Any:
        refuse("the rows of the living have gaps. Loop with `for row in state.population`, or count with its total()")

    @rule
    def _first(self) -> Any:
        return self.population._first()

    @rule
    def _following(self, cursor: Any) -> Any:
        return self.population._following(cursor)


@constructible
@dataclasses.dataclass
class Column(_OfLiving):
    """`state.agents.NAME`: one value of every agent."""

    values: np.ndarray
    kinds: int  # a bit for each kind that declares it

    @rule
    def __getitem__(self, row: int) -> Any:
        return self.values[checked(row, len(self.values), NO_SUCH_AGENT)]

    @rule
    def __setitem__(self, row: int, value: Any) -> None:
        self.values[checked(row, len(self.values), NO_SUCH_AGENT)] = value

    @rule
    def sum(self) -> Any:
        total = 0
        for row in self.population:
            total += self.values[row]
        return total

    @rule
    def mean(self) -> float:
        count = 0
        for kind in range(len(self.population.totals)):
            count += self.population.totals[kind] * (self.kinds >> kind & 1)
        return self.sum() / count


@constructible
@dataclasses.dataclass
class Agents(_OfLiving):
    """`state.agents`: the record of declared values in each row."""

    records: np.ndarray
    kinds: np.ndarray
    _lender = "records"

    @rule
    def _lent(self, values: np.ndarray, index: int) -> Column:
        return Column(self.population, values, self.kinds[index])

    @rule
    def __getitem__(self, row: int) -> Any:
        return self.records[checked(row, len(self.records), NO_SUCH_AGENT)]

    @rule
    def __setitem__(self, row: int, record: Any) -> None:
        self.records[checked(row, len(self.records), NO_SUCH_AGENT)] = record


@constructible
@dataclasses.dataclass
class Standing(_OfLiving):
    """`state.place`: the cell of the agent in each row. To assign one is to move the agent, with all its checks."""

    @rule
    def __getitem__(self, row: int) -> int:
        place = self.population.place
        return integer(place[checked(row, len(place), NO_SUCH_AGENT)])

    @rule
    def __setitem__(self, row: int, cell: int) -> None:
        self.population.move(row, cell)

    @rule
    def __len__(self) -> int:
        return len(self.population.place)


@constructible
@dataclasses.dataclass
class Positions(Standing):
    """In continuous space, a place is a point (x, y)."""

    @rule
    def __getitem__(self, row: int) -> Any:
        spot = self.population.residents.spots[self._living(row)]
        return spot.x, spot.y

    @rule
    def __setitem__(self, row: int, point: Any) -> None:
        self.population.residents.put(self._living(row), point)

    @rule
    def _living(self, row: int) -> int:
        row = checked(row, len(self.population.place), NO_SUCH_AGENT)
        checked(self.population.place[row], 1, "an agent that has died has no place")
        return row


@constructible
@dataclasses.dataclass
class Crowd(Struct):
    """The rows of one kind in one cell, for a loop. It may move or kill those that it meets."""

    population: Population
    first: int  # as in Residents: a row + 1, or 0

    @rule
    def _first(self) -> tuple[int, int]:
        return self.first, integer(self.population.place[self.first - 1]) if self.first else 0

    @rule
    def _following(self, cursor: tuple[int, int]) -> tuple[int, tuple[int, int]] | None:
        entry, cell = cursor
        if entry == 0:
            return None
        if self.population.place[entry - 1] != cell:
            raise InputError(CHANGED_CROWD)
        return entry - 1, (integer(self.population.residents.links[entry - 1].next), cell)


@constructible
@dataclasses.dataclass
class Members(_OfLiving):
    """`state.KIND`: the living agents of one kind. A loop over it gives their rows."""

    kind: int
    geometry: Any

    @rule
    def total(self) -> int:
        return self.population.totals[self.kind]

    @rule
    def has(self, row: int) -> bool:
        population = self.population
        row = checked(row, len(population.place), NO_SUCH_AGENT)
        return (population.place[row] >= 0) & (population.kind[row] == self.kind)

    @rule
    def count(self, cell: int) -> int:
        return integer(self._head(cell).count)

    @rule
    def at(self, cell: int) -> Crowd:
        return Crowd(self.population, integer(self._head(cell).first))

    @rule
    def near(self, row: int, radius: Any) -> Any:
        """For a loop over the rows of the others who are within the radius of this agent, which may be of any kind."""
        row = checked(row, len(self.population.place), NO_SUCH_AGENT)
        return self.population.residents.near(self.population, self.geometry, self.kind, row, radius)

    @rule
    def offsets(self, row: int, radius: Any) -> Any:
        """As `near`, but each item is (row, dx, dy), with the way from this agent to that one."""
        row = checked(row, len(self.population.place), NO_SUCH_AGENT)
        return self.population.residents.offsets(self.population, self.geometry, self.kind, row, radius)

    @rule
    def member(self, cell: int, index: int) -> int:
        head = self._head(cell)
        return self._after(head.first, checked(index, head.count, "the cell has no such member"))

    @rule
    def pick(self, cell: int, stream: Stream) -> int:
        """The row of one of those in the cell, all equally likely, or NOBODY."""
        head = self._head(cell)
        return self._after(head.first, below(head.count, stream)) if head.count else NOBODY

    @rule
    def _head(self, cell: int) -> Any:
        return self.population.residents.head(self.population, self.kind, cell)

    @rule
    def _after(self, entry: Any, steps: int) -> int:
        for _ in range(steps):
            entry = self.population.residents.links[entry - np.uint32(1)].next
        return integer(entry) - 1

    @rule
    def _following(self, cursor: Any) -> Any:
        population = self.population
        for turn in range(cursor[0], cursor[1]):
            row = integer(population.order[np.uint64(turn)])
            if (population.kind[row] == self.kind) & (population.place[row] >= 0):
                return row, (turn + 1, cursor[1])
        return None


# What the state holds in place of each view. With the population held once, the compiler sees that all share it.


@dataclasses.dataclass
class AgentsView(Struct):
    kinds: np.ndarray  # [field of the record]: a bit for each kind that declares it

    @rule
    def _seen_from(self, state: Any) -> Agents:
        return Agents(state.population, state.population.records, self.kinds)


class PlaceView(Struct):
    @rule
    def _seen_from(self, state: Any) -> Standing:
        return Standing(state.population)


class PositionView(Struct):
    @rule
    def _seen_from(self, state: Any) -> Positions:
        return Positions(state.population)


@dataclasses.dataclass
class KindView(Struct):
    kind: Any  # unsigned, so that the compiler need not allow for an index that counts from the end

    @rule
    def _seen_from(self, state: Any) -> Members:
        return Members(state.population, integer(self.kind), state._space)
