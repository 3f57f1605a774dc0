"""Models whose replicates run in lanes, with no Mesa model for each."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from abm.engine.lanes import LANES, Lanes
from abm.engine.rules import Caller
from abm.engine.streams import new_stream
from abm.engine.struct import arrays_in
from abm.kit.agent import Agent
from abm.kit.loops import own_tick
from abm.kit.model import Model
from abm.kit.schedule import LONGEST_CALL

type Metrics = dict[str, np.ndarray]


class PackableModel(Model):
    """Its world does not depend on the seed, and all its runs use the same slot at the same time.

    Its state has a `stream`, and an array `observed`, which the rule `observe` fills with all that the metrics need.
    """

    observe: ClassVar[Callable[[Any], None]]
    _last: tuple[Any, dict[str, float | None]] = None, {}
    _pack: tuple[Any, list[tuple[np.ndarray, np.ndarray]], Caller] | None = None

    def new_state(self, lay: Callable[[np.ndarray], Any], packed: bool) -> Any:
        """The state at tick 0. Each array that differs between runs goes through `lay`."""
        raise NotImplementedError

    def metrics_from(self, observed: np.ndarray, luck: np.ndarray, tick: int) -> Metrics:
        """Each metric for each run, or NaN. `observed` is [entry, run]; `luck` is a word of each run's stream."""
        raise NotImplementedError

    def can_pack(self) -> bool:
        """A subclass may do anything between ticks, so it must declare `observe` again to opt in."""
        return "observe" in vars(type(self)) and self.agent_class.step is Agent.step and self._storage is None

    def observed(self) -> np.ndarray:
        self.call(type(self).observe, self.state)
        return self.state.observed

    def metrics(self) -> dict[str, float | None]:
        observed, luck = self.observed(), self.state.stream[:1]
        if self._last[0] != (key := (observed.tobytes(), luck[0], self.tick)):  # a data collector asks for each in turn
            found = self.metrics_from(observed[:, None], luck, self.tick)
            self._last = key, {name: None if np.isnan(value[0]) else value[0].item() for name, value in found.items()}
        return self._last[1] | {name: getattr(self, name) for name in self.declarations.metric_names}

    def __getattr__(self, name: str) -> Any:
        if name in type(self).metric_names and name not in self.declarations.metric_names:
            return self.metrics()[name]
        return super().__getattr__(name)

    def replicates(self, seeds: np.ndarray, stops: Sequence[int], enough: Callable[[], bool] = bool) -> list[Metrics]:
        """The metrics at each of the ticks in `stops`, of a run for each seed: exactly what each gives alone.

        Once `enough()` is true, the seeds not yet begun are left out.
        """
        if self._pack is None:
            state = self.new_state(Lanes.copies_of, packed=True)
            # Rules may write to any of these, so each pack starts from copies.
            self._pack = (
                state,
                [(array, array.copy()) for array in arrays_in(state) if array.flags.writeable],
                Caller(trusting=True),
            )
        state, arrays, call = self._pack
        loop, observe = own_tick(self.agent_class.rule, type(self).end_tick).run, type(self).observe
        streams = new_stream(np.resize(seeds, -(-len(seeds) // LANES) * LANES))
        observed = np.empty((len(stops), len(state.observed.array), streams.shape[1]))
        luck, done = np.empty((len(stops), streams.shape[1]), np.uint64), 0
        at_once = max(LONGEST_CALL // len(state.place) // 4, 1)
        while done < len(seeds) and not (done and enough()):
            for array, initial in arrays:
                array[...] = initial
            pack, tick = slice(done, done + LANES), 0
            state.stream.array[...] = streams[:, pack]
            for index, stop in enumerate(stops):
                for start in range(tick, stop, at_once):
                    call(loop, state, min(at_once, stop - start))
                call(observe, state)
                observed[index, :, pack], luck[index, pack], tick = state.observed.array, state.stream.array[0], stop
            done = min(done + LANES, len(seeds))
        return [self.metrics_from(observed[i, :, :done], luck[i, :done], stop) for i, stop in enumerate(stops)]

    @staticmethod
    def constant(array: Any) -> np.ndarray:
        """An array that no rule may change, and that packs therefore need not restore."""
        frozen = np.array(array)
        frozen.flags.writeable = False
        return frozen

    @staticmethod
    def greedy(merits: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """For each run in [action, run], an action of the highest merit. Always taking the first would flatter it."""
        tied, actions = merits == merits.max(axis=0), merits.argmax(axis=0)
        if len(undecided := np.flatnonzero((counts := tied.sum(axis=0)) > 1)):
            rank = new_stream(luck[undecided])[0] % counts[undecided].astype(np.uint64)
            actions[undecided] = (np.cumsum(tied[:, undecided], axis=0) > rank).argmax(axis=0)
        return actions
