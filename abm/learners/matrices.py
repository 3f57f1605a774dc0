"""Any fixed-structure automaton, given by its transition matrices F and its output matrix G.

Nowé, Verbeeck and Vrancx, Multi-Automata Learning (EWRL 2008), part 1. The defaults are Tsetlin's L(2,2). If the world
makes it take an action that its state rules out, as a mask can, that counts as a failure of the state.
"""

import json
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field

from abm.engine.lanes import as_index, look_up, where
from abm.engine.rules import rule
from abm.engine.streams import Stream, uniform
from abm.engine.table import Row
from abm.errors import InputError
from abm.learners.base import Learner, per_slot
from abm.learners.outcome import Offered, Outcome


def _as_matrix(given: Any) -> str:
    """It is kept as text, which rules do not see, and which a result can store."""
    try:
        if isinstance(given, str):
            given = json.loads(given) if "[" in given else [row.replace(",", " ").split() for row in given.split(";")]
        matrix = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError("write a matrix as 1,0;0,1 with rows of one length") from None
    if matrix.ndim != 2 or not (matrix >= 0).all() or not np.allclose(matrix.sum(axis=1), 1, rtol=0, atol=1e-6):
        raise InputError("each row must hold chances that sum to 1")
    return json.dumps(matrix.tolist(), separators=(",", ":"))


Matrix = Annotated[Any, BeforeValidator(_as_matrix)]


class Matrices(Learner):
    """A fixed-structure automaton of your own, given as the matrices F (on success, on failure) and G."""

    on_success: Matrix = Field("1,0;0,1", description="F(0): a row per state, with the chance of each next state.")
    on_failure: Matrix = Field("0,1;1,0", description="F(1), likewise.")
    output: Matrix = Field("1,0;0,1", description="G: a row per state, with the chance of each action.")
    first_state: int = Field(0, ge=0, description="The state that it starts in, counted from 0.")

    packable = True
    state = per_slot("first_state")

    def arrays(self) -> list[np.ndarray]:
        matrices = [np.array(json.loads(text)) for text in (self.on_success, self.on_failure, self.output)]
        return [matrix / matrix.sum(axis=1, keepdims=True) for matrix in matrices]

    def model_post_init(self, _: Any) -> None:
        success, failure, output = self.arrays()
        if not success.shape == failure.shape == (len(output), len(output)) or self.first_state >= len(output):
            raise InputError(
                f"output has {len(output)} states, so F must be square and of that size, and hold the first"
            )

    def bank(self, actions: Any, **world: Any) -> Self:
        success, failure, output = self.arrays()
        if (np.asarray(actions) != output.shape[1]).any():
            raise InputError(f"matrices cannot run here: it needs {output.shape[1]} actions in every slot", "learner")
        bank = super().bank(actions, **world)
        vars(bank).update(states=len(output), moves=np.cumsum([success, failure], axis=2).ravel(), shown=output.ravel())
        return bank

    @rule
    def preferences(self, slot: int, offered: Offered) -> Row:
        bank: Any = self
        row = self.scratch.row(slot)
        for j in range(len(row)):
            row[j] = look_up(bank.shown, as_index(self.state[slot]) * len(row) + j)
        return row

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        bank: Any = self
        present = as_index(self.state[slot])
        is_own = look_up(bank.shown, present * self.actions(slot) + action) > 0
        row = where(uniform(stream) < outcome.beta * is_own, 0, bank.states) + present
        mark, following = uniform(stream), 0
        for state in range(bank.states - 1):
            following += look_up(bank.moves, row * bank.states + state) <= mark
        self.state[slot] = following
