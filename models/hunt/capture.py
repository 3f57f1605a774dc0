"""When a prey is caught, and what follows."""

from abm import NOWHERE, rule
from abm.models.hunt.ground import DOWN, LEFT, RIGHT, UP, offset, random_cell
from abm.models.hunt.state import CAPTURE_REWARD, STEP_REWARD, State

ALL_SIDES = 0b1111
SIDE_MEMORY = 0.995  # the weight that earlier captures keep at each new one


@rule
def capture(state: State) -> bool:
    """Whether any prey is caught. Marks the captors."""
    caught = False
    for prey in state.prey:
        if is_caught(state, prey):
            caught = True
            for hunter in range(len(state.place)):
                if holds(state, state.place[hunter], prey):
                    state.captor[hunter] = True
                    if state.surround:
                        _note_side(state, hunter, side_of(state, state.place[hunter], prey))
    return caught


@rule
def is_caught(state: State, prey: int) -> bool:
    holders, closed = 0, 0
    for cell in state.place:
        if holds(state, cell, prey):
            holders, closed = holders + 1, closed | 1 << side_of(state, cell, prey)
    return closed == ALL_SIDES if state.surround else holders >= 1 + state.joint


@rule
def holds(state: State, cell: int, prey: int) -> bool:
    """Whether a hunter in this cell counts toward catching the prey."""
    if cell == NOWHERE or not (state.joint or state.surround):
        return cell == prey
    dx, dy = offset(state.ground, prey, cell)
    return abs(dx) + abs(dy) == 1 if state.surround else max(abs(dx), abs(dy)) <= 1


@rule
def side_of(state: State, cell: int, prey: int) -> int:
    dx, dy = offset(state.ground, prey, cell)
    return LEFT if dx < 0 else RIGHT if dx > 0 else UP if dy < 0 else DOWN


@rule
def pay(state: State, caught: bool) -> None:
    for hunter in range(len(state.place)):
        rewarded = caught if state.global_reward else state.captor[hunter]
        state.earned[hunter] += CAPTURE_REWARD if rewarded else STEP_REWARD


@rule
def begin_trial(state: State) -> None:
    """The captors start anew at random. The prey and the other hunters carry on from where they are."""
    record = state.record
    if is_training(state):
        record.capture_tick[(record.captures[0] + 1) % len(record.capture_tick)] = state.clock[0] + 1
    record.captures[0] += 1
    for hunter in range(len(state.place)):
        record.capture_place[hunter] = state.place[hunter] if state.captor[hunter] else NOWHERE
        if state.captor[hunter]:
            state.place[hunter] = random_cell(state.ground, state.stream)
        else:
            state.sharing.steps[hunter] = 0


@rule
def is_training(state: State) -> bool:
    return state.trials == 0 or state.record.captures[0] < state.trials


@rule
def _note_side(state: State, hunter: int, side: int) -> None:
    """The favourite is judged beforehand. In hindsight, a few captures would make any hunter look like a specialist."""
    sides, own_side, rivals = state.record.sides, state.record.own_side, 0
    for each in range(sides.shape[1]):
        rivals += each != side and sides[hunter, each] >= sides[hunter, side]
    own_side[hunter] = SIDE_MEMORY * own_side[hunter] + (rivals == 0)
    for each in range(sides.shape[1]):
        sides[hunter, each] = SIDE_MEMORY * sides[hunter, each] + (each == side)
