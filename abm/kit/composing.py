"""Rules made of other rules, once a model's classes are known. Each is made once, and so is compiled once."""

import functools
from typing import Any

from abm.engine.rules import rule


@rule
def nothing(*_: Any) -> None:
    pass


def stages_of(given: Any) -> tuple:
    return given if isinstance(given, tuple) else (given,)


@functools.cache
def in_turn(*rules: Any) -> Any:
    """One rule that hands its arguments to each of these."""
    if len(rules := tuple(each for each in rules if each is not nothing)) < 2:
        return rules[0] if rules else nothing
    earlier, last = in_turn(*rules[:-1]), rules[-1]

    @rule
    def both(*arguments: Any) -> None:
        earlier(*arguments)
        last(*arguments)

    return both


@functools.cache
def by_kind(*rules: Any) -> Any:
    """One rule of (state, row, ...) that hands each agent to the rule of its kind."""
    if len(set(rules)) == 1:
        return rules[0]
    earlier, last, kind = by_kind(*rules[:-1]), rules[-1], len(rules) - 1

    @rule
    def either(state: Any, row: int, *arguments: Any) -> Any:
        if state.population.kind[row] == kind:
            return last(state, row, *arguments)
        return earlier(state, row, *arguments)

    return either


def rules_by_kind(agent_classes: tuple[type, ...], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: by_kind(*(getattr(cls, name) for cls in agent_classes)) for name in names}
