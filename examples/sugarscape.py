"""Sugarscape with trade (Epstein and Axtell 1996, chapter 4), with the rules, landscape and defaults of Mesa's example.

Try: abm view examples/sugarscape.py:Sugarscape
"""

import math
from importlib import resources

import numpy as np
from pydantic import Field

import abm

LANDSCAPE = resources.files("mesa") / "examples/advanced/sugarscape_g1mt/sugar-map.txt"


class SugarscapeParams(abm.GridParams):
    width: int = 50
    height: int = 50
    initial_traders: int = Field(200, ge=0, description="How many traders there are at first.")
    endowment: int = Field(25, ge=1, description="A trader starts with this much of each good, or up to double.")
    most_need: int = Field(5, ge=1, le=20, description="A trader uses from 1 to this much of each good in a tick.")
    most_vision: int = Field(5, ge=1, description="A trader sees from 1 to this many cells far.")
    trade: abm.Changeable[bool] = Field(True, description="Whether neighbours trade.")


@abm.rule
def regrow(state):
    for cell in range(len(state.sugar)):
        state.sugar[cell] = min(state.sugar[cell] + 1, state.most_sugar[cell])
        state.spice[cell] = min(state.spice[cell] + 1, state.most_spice[cell])
    state.trades, state.log_prices = 0, 0.0


@abm.rule
def welfare(trader, more_sugar, more_spice):
    """Cobb and Douglas's, without the root, which changes no choice."""
    sugar, spice = trader.sugar_held + more_sugar, trader.spice_held + more_spice
    return sugar**trader.sugar_need * spice**trader.spice_need


@abm.rule
def worth_of_sugar(trader, more_sugar, more_spice):
    """In spice: the marginal rate of substitution."""
    sugar, spice = trader.sugar_held + more_sugar, trader.spice_held + more_spice
    return (spice * trader.sugar_need) / (sugar * trader.spice_need)


@abm.rule
def harvest(state, row):
    """Go to the best empty cell in sight, and of equally good ones to the nearest."""
    me, here = state.agents[row], state.place[row]
    best, best_rank = here, (-1.0, 0, 0.0)
    for cell in abm.cells_near(state, here, me.vision):
        if not abm.crowd(state, cell):
            dx, dy = abm.offset(state, here, cell)
            rank = welfare(me, state.sugar[cell], state.spice[cell]), -dx * dx - dy * dy, abm.uniform(state.stream)
            if rank > best_rank:
                best, best_rank = cell, rank
    abm.move(state, row, best)
    me.sugar_held += state.sugar[best] - me.sugar_need
    me.spice_held += state.spice[best] - me.spice_need
    state.sugar[best] = state.spice[best] = 0
    if min(me.sugar_held, me.spice_held) <= 0:
        abm.die(state, row)


@abm.rule
def trade(state, row):
    if state.params.trade:
        for other in state.traders.near(row, state.agents[row].vision):
            me, it = state.agents[row], state.agents[other]
            while sell_sugar(state, me, it) or sell_sugar(state, it, me):
                state.trades += 1


@abm.rule
def sell_sugar(state, seller, buyer):
    """One unit of the dearer good changes hands, if both gain and the buyer then still values sugar more."""
    low, high = worth_of_sugar(seller, 0, 0), worth_of_sugar(buyer, 0, 0)
    price = math.sqrt(low * high)
    sugar, spice = max(int(1 / price), 1), max(int(price), 1)
    if low >= high or sugar >= seller.sugar_held or spice >= buyer.spice_held:
        return False
    if welfare(seller, -sugar, spice) <= welfare(seller, 0, 0) or welfare(buyer, sugar, -spice) <= welfare(buyer, 0, 0):
        return False
    if worth_of_sugar(buyer, sugar, -spice) <= worth_of_sugar(seller, -sugar, spice):
        return False
    seller.sugar_held, seller.spice_held = seller.sugar_held - sugar, seller.spice_held + spice
    buyer.sugar_held, buyer.spice_held = buyer.sugar_held + sugar, buyer.spice_held - spice
    state.log_prices += math.log(price)
    return True


@abm.rule
def note_price(state):
    state.price = math.exp(state.log_prices / state.trades) if state.trades else math.nan


class Trader(abm.GridAgent):
    rule = harvest, trade
    sugar_held, spice_held = abm.per_agent(0.0), abm.per_agent(0.0)
    sugar_need, spice_need = abm.per_agent(1, shown=True), abm.per_agent(1, shown=True)
    vision = abm.per_agent(1, shown=True)


class Sugarscape(abm.GridModel):
    params_class, default_ticks = SugarscapeParams, 100
    begin_tick, end_tick = regrow, note_price
    traders = abm.kind(Trader)
    sugar, spice = abm.per_cell(0, shown=True), abm.per_cell(0, shown=True)
    most_sugar, most_spice = abm.per_cell(0), abm.per_cell(0)
    trades = abm.per_model(0, shown=True)  # in the last tick
    price = abm.per_model(math.nan, shown=True)  # their geometric mean, in spice for one sugar
    log_prices = abm.per_model(0.0)
    chart = abm.Chart("count", ("traders", "trades"))

    def populate(self):
        params, state, hills = self.params, self.state, np.loadtxt(LANDSCAPE.read_text().splitlines())
        x, y = (self.places.xy(np.arange(len(self.places))) * hills.shape // (params.width, params.height)).T
        state.sugar[:] = state.most_sugar[:] = hills[x, y]
        state.spice[:] = state.most_spice[:] = hills[x, -1 - y]
        ranges = dict.fromkeys(["sugar_held", "spice_held"], (params.endowment, 2 * params.endowment))
        ranges |= dict.fromkeys(["sugar_need", "spice_need"], (1, params.most_need))
        ranges["vision"] = 1, params.most_vision
        drawn = {name: self.rng.integers(*ends, params.initial_traders, endpoint=True) for name, ends in ranges.items()}
        self.add(Trader, params.initial_traders, **drawn)
