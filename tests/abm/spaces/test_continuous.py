"""Continuous space: every search, whatever has moved, been born or died, against a look at everyone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import abm


class PondParams(abm.ContinuousParams):
    count: int = 50
    sight: float = 10.0
    stride: float = 1.0


@abm.rule
def swim(state, row):
    found = 0.0
    for other, dx, dy in state.fish.offsets(row, state.params.sight):
        found += mark(other, dx, dy)
        state.sightings += 1
    for other in state.fish:
        dx, dy = abm.offset(state, state.place[row], state.place[other])
        if other != row and dx * dx + dy * dy <= state.params.sight**2:
            found -= mark(other, dx, dy)
    state.worst = max(state.worst, abs(found))

    luck = abm.uniform(state.stream)
    abm.turn(state, row, luck)
    abm.forward(state, row, state.params.stride * (20 if luck < 0.3 else 1))
    if luck > 0.9:
        abm.spawn(state, row)
    elif luck > 0.8:
        abm.die(state, row)


@abm.rule
def mark(other, dx, dy):
    return 1 + other + dx / 7 + dy / 11


class Fish(abm.ContinuousAgent):
    rule = swim


class Frog(Fish):
    pass


class Pond(abm.ContinuousModel):
    params_class = PondParams
    fish, frogs = abm.kind(Fish), abm.kind(Frog)
    worst, sightings = abm.per_model(0.0), abm.per_model(0)

    def populate(self):
        self.add(Fish, self.params.count)
        self.add(Frog, 5)


class Torus(Pond):
    torus = True


SIDE = st.sampled_from([0.5, 7.0, 100.0])


@given(st.sampled_from([Pond, Torus]), SIDE, SIDE, st.sampled_from([1, 30, 600]), SIDE, st.sampled_from([0, 0.1, 3]))
def test_a_search_finds_exactly_those_within_its_radius(pond, width, height, count, sight, stride):
    model = pond(width=width, height=height, count=count, sight=sight, stride=stride, rng=count)
    model.run(4)
    assert model.worst < 1e-6
    assert model.sightings or count < 600
    points = model.state.place[model.living_rows]
    assert ((points >= 0) & (points <= (width, height))).all()


@abm.rule
def count_near(state, row):
    found = 0
    for _ in state.fish.near(row, 200.0):
        found += 1
    return found


def test_a_search_between_ticks_leaves_out_those_who_died_in_the_last():
    model = Pond(rng=1)
    for _ in range(20):
        model.step()
        assert model.call(count_near, model.state, int(model.living_rows[0])) == model.fish - 1


def test_points_are_not_given_as_cells():
    with pytest.raises(abm.InputError, match="positions"):
        Pond(count=0).add(Fish, cells=[(5, 6)])


@pytest.mark.parametrize(
    ("pond", "expected", "gap"), [(Pond, (100, 0), np.hypot(98, 97)), (Torus, (1, 98), np.hypot(1, 1))]
)
def test_an_edge_stops_an_agent_or_leads_round(pond, expected, gap):
    model = pond(count=0)
    fish = Fish(model, positions=(5, 6), dx=0.6, dy=-0.8)
    assert (fish.position, fish.dx) == ((5, 6), 0.6)
    fish.position = 101, -2
    assert fish.position == expected
    assert abm.distance(model.state, fish.position, (2.0, 97.0)) == pytest.approx(gap)
    assert model.details(model.pick(np.array(expected) * (1, -1), 0.01)).facts["x"] == expected[0]
    with pytest.raises(abm.InputError, match="finite"):
        fish.position = np.nan, 0
    with pytest.raises(abm.InputError, match="positions run from"):
        model.add(Fish, positions=(200, 0))
