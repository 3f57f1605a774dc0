"""What a newborn gets from its parents: their arrays, their genes with mutations, and a blank mind."""

import functools
from typing import Any

import numpy as np

from abm.engine.rules import rule
from abm.engine.streams import Stream, below, normal, uniform
from abm.engine.values import attribute
from abm.errors import InputError
from abm.kit.composing import by_kind, in_turn, nothing
from abm.kit.declarations import Gene, settled
from abm.kit.layout import Layout

_LIMITS = np.dtype([(name, float) for name in ("low", "high", "mutation", "spread")])


def gene_limits(model: Any) -> np.ndarray:
    """[gene], in the order of the layout's, at the model's present options."""
    limits = [
        tuple(settled(getattr(gene, name), model) for name in _LIMITS.names or ())
        for _, gene in model.declarations.genes
    ]
    for (_, gene), (low, high, mutation, spread) in zip(model.declarations.genes, limits, strict=True):
        if not (-np.inf < low <= high < np.inf and 0 <= mutation <= 1 and 0 <= spread < np.inf):
            raise InputError(
                f"the gene {gene.name} needs low ≤ high, a mutation from 0 to 1 and a spread of at least 0"
            )
    return np.array(limits, _LIMITS)


def founders_genes(gene: Gene, limits: Any, count: int, rng: np.random.Generator) -> np.ndarray:
    if gene.dtype.kind == "f":
        return rng.uniform(limits["low"], limits["high"], count)
    return rng.integers(int(limits["low"]), int(limits["high"]), count, endpoint=True)


def life_rules(layout: Layout, has_minds: bool) -> dict[str, Any]:
    """The rules that `spawn` and `die` call."""
    births = [
        in_turn(
            *(
                _inheriting(gene.name, gene.dtype.kind, index, layout.kinds_with(gene.name))
                for index, (of, gene) in enumerate(layout.genes)
                if of == kind
            )
        )
        for kind in range(len(layout.agent_classes))
    ]
    at_birth = in_turn(
        *map(_copying, layout.arrays),
        _clear_mind if has_minds else nothing,
        by_kind(*map(_with_records, births)),
        by_kind(*(cls.birth_rule for cls in layout.agent_classes)),
    )
    return {"at_birth": at_birth, "at_death": by_kind(*(cls.death_rule for cls in layout.agent_classes))}


@rule
def _clear_mind(state: Any, child: int, parents: tuple[int, int]) -> None:
    state.minds.forget(state, child)


@functools.cache
def _copying(name: str) -> Any:
    @rule
    def copy(state: Any, child: int, parents: tuple[int, int]) -> None:
        values = attribute(state, name)
        for index in range(values.shape[1]):
            values[child, index] = values[parents[0], index]

    return copy


@functools.cache
def _with_records(inherit: Any) -> Any:
    @rule
    def pass_on(state: Any, child: int, parents: tuple[int, int]) -> None:
        records, partners_kind = state.population.records, state.population.kind[parents[1]]
        inherit(records[child], (records[parents[0]], records[parents[1]]), partners_kind, state._genes, state.stream)

    return nothing if inherit is nothing else pass_on


@functools.cache
def _inheriting(name: str, sort: str, index: int, kinds: int) -> Any:
    """A partner whose kind lacks the gene cannot pass it on."""
    mutated = {"b": _flipped, "f": _shifted}.get(sort, _drawn_anew)

    @rule
    def inherit(child: Any, parents: tuple, partners_kind: int, genes: np.ndarray, stream: Stream) -> None:
        child[name] = (parents[0][name], parents[1][name])[below(2, stream) & (kinds >> partners_kind)]
        if uniform(stream) < genes[index].mutation:
            child[name] = mutated(child[name], genes[index], stream)

    return inherit


@rule
def _flipped(gene: bool, limits: Any, stream: Stream) -> bool:
    return not gene


@rule
def _shifted(gene: float, limits: Any, stream: Stream) -> float:
    return min(max(gene + normal(stream) * limits.spread * (limits.high - limits.low), limits.low), limits.high)


@rule
def _drawn_anew(gene: int, limits: Any, stream: Stream) -> int:
    return int(limits.low) + below(int(limits.high - limits.low) + 1, stream)
