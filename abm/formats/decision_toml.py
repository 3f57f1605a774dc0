"""A Markov game written by hand in TOML. docs/formats.md has an example."""

import itertools
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from abm.errors import InputError, suggest
from abm.formats.decision_problem import (
    MOST_WRITTEN,
    DecisionProblem,
    Moves,
    actions_of,
    assemble,
    names_of,
    require_room,
)
from abm.formats.experiment_file import read_toml

type Outcome = tuple[int, float, list[float]]  # the next state, its chance, and each agent's reward


def read_decision_toml(path: Path) -> DecisionProblem:
    given = read_toml(path)
    try:
        return _Reader(given).problem()
    except InputError as error:
        raise InputError(f"{path}: {error.reason}") from error


class _Reader:
    def __init__(self, given: dict[str, Any]) -> None:
        _check_keys(given, ("states", "actions", "transitions"), ("name", "start", "terminal", "sees", "available"))
        self.given, self.written = given, 0
        self.states, self.actions = names_of(given["states"], "states"), actions_of(given["actions"])
        require_room(len(self.states), self.actions)
        self.state_numbers, *self.action_numbers = (
            {name: number for number, name in enumerate(names)} for names in (self.states, *self.actions)
        )
        self.available = [np.ones((len(self.states), len(names)), bool) for names in self.actions]
        self.terminal = np.zeros(len(self.states), bool)
        self.rows: dict[tuple[int, ...], list[Outcome]] = {}  # by state and joint action

    def problem(self) -> DecisionProblem:
        given, count = self.given, len(self.states)
        if not isinstance(offers := given.get("available", {}), dict):
            raise InputError("`available` must be a table with a key for each state that lacks some actions")
        for name, offer in offers.items():
            state, offer = _number(name, self.state_numbers, "state"), self._for_each_agent(offer, "available")
            for own, numbers, listed in zip(self.available, self.action_numbers, offer, strict=True):
                own[state] = False
                own[state, [_number(action, numbers, "action") for action in listed]] = True
        for name in _listed(given.get("terminal", [])):
            self.terminal[_number(name, self.state_numbers, "state")] = True
        for index, transition in enumerate(_listed(given["transitions"]), 1):
            try:
                self._add(transition)
            except InputError as error:
                raise InputError(f"transition {index}: {error.reason}") from error
        start = np.zeros(count)
        for state, chance in self._chances(given.get("start", self.states[0])).items():
            start[state] = chance
        sees = self._for_each_agent(given["sees"], "sees") if "sees" in given else None
        return assemble(self.states, self.actions, self._moves(), start, self.terminal, sees, self.available)

    def _add(self, transition: Any) -> None:
        """It replaces what earlier ones said of the same state and joint action."""
        _check_keys(transition, ("state", "next"), ("action", "reward"))
        chances, paid = self._chances(transition["next"]), transition.get("reward", 0)
        if isinstance(paid, dict):
            by_state = {_number(name, self.state_numbers, "state"): amount for name, amount in paid.items()}
            for state in by_state.keys() - chances.keys():
                raise InputError(f"it has a reward for {self.states[state]!r}, which is not among its next states")
        else:
            by_state = dict.fromkeys(chances, paid)
        outcomes = [(state, chance, self._rewards(by_state.get(state, 0))) for state, chance in chances.items()]
        joint = transition.get("action", "*")
        joint = ["*"] * len(self.actions) if joint == "*" else _listed(joint)
        if len(joint) != len(self.actions):
            raise InputError(f"`action` needs a list with an action for each of the {len(self.actions)} agents")
        states = _matching(transition["state"], self.state_numbers, "state")
        if transition["state"] != "*" and self.terminal[states[0]] and any(any(own) for *_, own in outcomes):
            raise InputError(f"{self.states[states[0]]!r} is terminal, and pays nothing. Reward the moves into it.")
        actions = [_matching(name, numbers, "action") for name, numbers in zip(joint, self.action_numbers, strict=True)]
        for own, names, chosen in zip(self.available, self.actions, actions, strict=True):
            if len(states) == len(chosen) == 1 and not own[states[0], chosen[0]]:
                raise InputError(f"the action {names[chosen[0]]!r} is not available in {self.states[states[0]]!r}")
        self.written += math.prod(map(len, [states, *actions])) * max(len(outcomes), 1)
        if self.written > MOST_WRITTEN:
            raise InputError(f"a file may describe {MOST_WRITTEN:,} moves. Give a larger problem as arrays.")
        self.rows |= dict.fromkeys(itertools.product(states, *actions), outcomes)

    def _moves(self) -> Moves:
        agents, counts = len(self.actions), [len(outcomes) for outcomes in self.rows.values()]
        keys = np.array(list(self.rows), np.int64).reshape(-1, 1 + agents).repeat(counts, axis=0)
        next_state, chance, reward = (
            np.array([outcome[part] for outcomes in self.rows.values() for outcome in outcomes], kind)
            for part, kind in enumerate((np.int64, float, float))
        )
        return Moves(keys[:, 0], keys[:, 1:], next_state, chance, reward.reshape(-1, agents))

    def _chances(self, given: Any) -> dict[int, float]:
        """From a state's name, or a table of chances by name."""
        pairs: Iterable[tuple[Any, Any]] = given.items() if isinstance(given, dict) else [(given, 1)]
        return {_number(name, self.state_numbers, "state"): _amount(chance) for name, chance in pairs}

    def _rewards(self, given: Any) -> list[float]:
        if isinstance(given, list) and len(given) != len(self.actions):
            raise InputError(f"a reward is one number for all, or a list for the {len(self.actions)} agents")
        return list(map(_amount, given)) if isinstance(given, list) else [_amount(given)] * len(self.actions)

    def _for_each_agent(self, given: Any, key: str) -> list[list[Any]]:
        lists = given if isinstance(given, list) and given and isinstance(given[0], list) else [given]
        if len(lists) != len(self.actions) or not all(isinstance(own, list) for own in lists):
            raise InputError(f"`{key}` needs a list for each of the {len(self.actions)} agents")
        return lists


def _check_keys(table: Any, needed: tuple[str, ...], optional: tuple[str, ...]) -> None:
    if not isinstance(table, dict):
        raise InputError(f"it must be a table with {' and '.join(needed)}")
    for key in table:
        if key not in needed + optional:
            raise InputError(f"unknown key {key!r}. {suggest(key, needed + optional)}")
    for key in needed:
        if key not in table:
            raise InputError(f"the key {key!r} is missing")


def _listed(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _matching(name: Any, numbers: dict[str, int], what: str) -> range | list[int]:
    return range(len(numbers)) if name == "*" else [_number(name, numbers, what)]


def _number(name: Any, numbers: dict[str, int], what: str) -> int:
    if str(name) not in numbers:
        raise InputError(f"there is no {what} {name!r}. {suggest(str(name), numbers)}")
    return numbers[str(name)]


def _amount(given: Any) -> float:
    if type(given) not in (int, float) or not abs(given) < 1e300:
        raise InputError(f"{given!r} is not a finite number")
    return float(given)
