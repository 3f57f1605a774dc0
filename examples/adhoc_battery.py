"""Ad hoc nodes whose batteries run down as they move. Try: abm view examples/adhoc_battery.py:TiringAdHoc"""

import abm
from abm.models import adhoc


@abm.rule
def move_while_charged(state, row):
    me, before = state.agents[row], state.place[row]
    if me.battery > 0:
        adhoc.rules.step_node(state, row)
        me.battery -= state.place[row] != before


class Tiring(adhoc.Node):
    rule = move_while_charged
    battery = abm.per_agent(100_000, shown=True)


class TiringAdHoc(adhoc.AdHoc):
    agent_class = Tiring
