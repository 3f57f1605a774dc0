"""Values that only some kinds declare."""

import pytest

import abm


@abm.rule
def mate(state, row):
    if state.hens.has(row):
        for rooster in state.roosters:
            abm.spawn(state, row, rooster)
    state.usual_clutch = state.agents.clutch.mean()


class Hen(abm.Agent):
    rule = mate
    clutch = abm.gene(1, 6, mutation=0)
    size = abm.gene(1, 6, mutation=0)


class Rooster(abm.Agent):
    rule = mate
    size = abm.gene(1, 6, mutation=0)


class Yard(abm.Model):
    hens, roosters = abm.kind(Hen), abm.kind(Rooster)
    usual_clutch = abm.per_model(0.0)

    def populate(self):
        self.add(Hen, 50, clutch=4, size=2)
        self.add(Rooster, 1, size=5)


def test_a_kind_that_lacks_a_value_neither_passes_it_on_nor_counts_in_its_mean():
    model = Yard(rng=1)
    model.step()
    hens = model.agents_by_type[Hen]
    assert (set(hens.get("clutch")), set(hens.get("size")), model.usual_clutch) == ({4}, {2, 5}, 4)


def test_kinds_cannot_differ_in_the_length_of_an_array():
    short, long = (type("Bird", (Hen,), {"song": abm.per_agent_array(0, length)}) for length in (2, 3))
    with pytest.raises(abm.InputError, match="length of song"):
        type("Mixed", (Yard,), {"hens": abm.kind(short), "roosters": abm.kind(long)})()
