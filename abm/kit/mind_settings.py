"""From what a model and its kinds declare to the minds in its state, which grow with the population."""

import dataclasses
import math
import numbers
from typing import Any

import numpy as np

from abm.engine import mistakes
from abm.engine.struct import Bundle, arrays_in
from abm.errors import InputError, blame, suggest
from abm.kit import habits, learning
from abm.kit.declarations import setting_of
from abm.kit.minds import Mind, SeveralMinds
from abm.learners.base import Learner
from abm.learners.feedback import Continuing, Episodic, Feedback
from abm.memory import require_memory

DEFAULTS = {"situations": 1, "actions": 2, "reward_range": (0.0, 1.0), "shared": False, "feedback": None}


@dataclasses.dataclass
class Settings:
    kinds: tuple[int, ...]  # whose mind this is
    learner: Learner
    actions: np.ndarray  # [situation]
    reward_range: tuple[float, float]
    shared: bool | str
    feedback: Continuing | Episodic | None
    groups: int = 1


class Minds:
    """A kind that was declared with settings of its own has a mind of its own. The rest use the model's."""

    def __init__(self, model: Any) -> None:
        self.model, self.rows, declared = model, 1, model.declarations.minds
        usual = tuple(kind for kind, own in enumerate(declared) if not own)
        self.settings = [self._settings((kind,), own) for kind, own in enumerate(declared) if own]
        self.settings += [self._settings(usual, {})] if usual else []
        self.minds = [self._new_mind(settings, self.rows) for settings in self.settings]
        self.most_actions = max(int(settings.actions.max()) for settings in self.settings)

    def fields(self) -> dict[str, Any]:
        senses = Bundle.of(habits.senses, self.model.declarations)
        scratch = {"_offered": np.zeros(self.most_actions)} if habits.copies_masks(self.model.declarations) else {}
        return {"minds": self._joined(), "_senses": senses} | scratch

    def lengthen(self, rows: int) -> None:
        self.minds = [
            self._grown(mind, settings, rows) for mind, settings in zip(self.minds, self.settings, strict=True)
        ]
        self.rows, vars(self.model.state)["minds"] = rows, self._joined()

    def settings_of(self, kind: int) -> Settings:
        return next(settings for settings in self.settings if kind in settings.kinds)

    def admit(self, kind: int, records: np.ndarray) -> None:
        """Make automata for any new groups among these newcomers."""
        settings = self.settings_of(kind)
        if isinstance(settings.shared, str) and len(groups := records[settings.shared]):
            if groups.min() < 0:
                raise InputError(f"{settings.shared} counts from 0, since those who have the same one share a mind")
            if groups.max() >= (before := settings.groups):
                try:
                    settings.groups = int(groups.max()) + 1
                    self.lengthen(self.rows)
                except InputError:
                    settings.groups = before
                    raise

    def probabilities(self, row: int, situation: Any) -> np.ndarray:
        situations = np.array(situation, ndmin=1).astype(np.int64, casting="safe")
        found = np.empty(max(each.actions.take(situations, mode="clip").sum() for each in self.settings))
        return found[: self.model.call(learning.list_chances, self.model.state, row, situations, found)]

    def observations(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        for cls, count in zip(self.model.declarations.agent_classes, self.model.state.population.totals, strict=True):
            if count and cls.situation_rule is None:
                raise mistakes.in_class(cls, "needs a situation_rule, for the model's observations")
        ids, rows = self.model.state.population.id, self.model.state.population.living_rows
        rows = rows[np.argsort(ids[rows])].astype(np.int64)
        situations, masks = np.zeros(len(rows), np.int64), np.zeros((len(rows), self.most_actions), bool)
        self.model.call(learning.observe_all, self.model.state, rows, situations, masks)
        return ids[rows], situations, masks

    def _joined(self) -> Any:
        joined: Any = self.minds[-1]
        for mind, settings in zip(self.minds[:-1], self.settings, strict=False):
            joined = SeveralMinds(settings.kinds[0], mind, joined)
        return joined

    def _settings(self, kinds: tuple[int, ...], own: dict[str, Any]) -> Settings:
        model, cls = self.model, type(self.model)
        given = {
            name: value(model) if callable(value) and not isinstance(value, type) else value
            for name, value in own.items()
        }
        situations, actions, span, shared, feedback = (
            given[name] if name in given else setting_of(model, name, default) for name, default in DEFAULTS.items()
        )
        if not isinstance(situations, numbers.Integral) or situations < 1:
            raise mistakes.in_class(cls, f"needs a whole number of at least 1 as its situations, not {situations!r}")
        counts = np.asarray(actions)
        if (
            counts.dtype.kind not in "iu"
            or counts.shape not in ((), (situations,))
            or counts.min() < 0
            or not counts.any()
        ):
            fault = f"needs a whole number of at least 1 as its actions, or one for each situation, not {actions!r}"
            raise mistakes.in_class(cls, fault)
        if np.shape(span) != (2,) or not -math.inf < span[0] < span[1] < math.inf:
            raise mistakes.in_class(cls, f"needs (lowest, highest) as its reward_range, not {span!r}")
        if not isinstance(feedback, Continuing | Episodic | None):
            raise mistakes.in_class(
                cls, f"needs abm.Continuing() or abm.Episodic(...) as its feedback, not {feedback!r}"
            )
        for values in (model.declarations.values_by_kind[kind] for kind in kinds):
            whole = [name for name, value in values.items() if value.dtype.kind in "biu"]
            if isinstance(shared, str) and shared not in whole:
                raise mistakes.in_class(
                    cls, f"has no whole per_agent value {shared!r} to share by. {suggest(shared, whole)}"
                )
        with blame("learner"):
            learner = model.params_class.complete(given["learner"]) if "learner" in given else model.params.learner
        habits.check_own_settings(model.declarations, kinds, learner)
        situations = int(situations)
        require_memory(8 * situations, f"a bank of {situations:,} automata")
        shared = shared if isinstance(shared, str) else bool(shared)
        return Settings(
            kinds, learner, np.broadcast_to(counts, situations), (float(span[0]), float(span[1])), shared, feedback
        )

    def _new_mind(self, settings: Settings, rows: int) -> Mind:
        learner, actions, span = settings.learner, settings.actions, settings.reward_range
        owners, is_continuing = settings.groups if settings.shared else rows, isinstance(settings.feedback, Continuing)
        size = learner.bank_bytes(owners * len(actions), owners * int(actions.sum()))
        size += is_continuing * Continuing.bytes_for(learner, rows * len(actions), rows * int(actions.sum()))
        require_memory(size, f"a bank of {owners * len(actions):,} automata")
        bank = learner.bank(np.tile(actions, owners), reward_range=span)
        own_actions = np.tile(actions, rows) if settings.shared and is_continuing and learner.takes != "step" else None
        return Mind(
            bank=bank,
            feedback=settings.feedback.start(bank, span, rows, own_actions) if settings.feedback else Feedback(),
            habits=Bundle.of(habits.of_mind, self.model.declarations, settings.kinds, settings.shared, type(learner)),
            situations=len(actions),
            modules=getattr(settings.feedback, "modules", 1),
            reward_range=span,
            needs_range=learner.takes == "return",
            is_shared=bool(settings.shared),
            memories=_memories(bank),
            blank=_memories(learner.bank(actions[:1] if settings.shared is True else actions, reward_range=span)),
        )

    def _grown(self, mind: Mind, settings: Settings, rows: int) -> Mind:
        """Every array is laid out owner by owner or row by row, so the old one is the start of the new."""
        grown = self._new_mind(settings, rows)
        for old, new in zip(
            arrays_in((mind.bank, mind.feedback)), arrays_in((grown.bank, grown.feedback)), strict=True
        ):
            new[: len(old)] = old
        return grown


def _memories(bank: Learner) -> tuple[np.ndarray, ...]:
    held = [getattr(bank, name) for name, memory in bank.memories().items() if memory.per != "bank"]
    return tuple(getattr(memory, "values", memory) for memory in held) or (np.zeros(0),)  # no rule can index ()
