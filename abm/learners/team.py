"""Players with different learners, behind the face of one bank whose slots are the players."""

from dataclasses import dataclass
from typing import Any

from abm.engine.rules import rule
from abm.engine.streams import Stream
from abm.engine.struct import Struct
from abm.engine.table import Row
from abm.learners.outcome import Offered, Outcome


@dataclass
class Team(Struct):
    """Slot 0 is the first bank's only slot. The rest belong to another bank, or another team."""

    first: Any
    rest: Any

    @classmethod
    def of(cls, banks: list[Any]) -> Any:
        return cls(banks[0], cls.of(banks[1:])) if len(banks) > 1 else banks[0]

    @rule
    def actions(self, slot: int) -> int:
        return self.first.actions(slot) if slot == 0 else self.rest.actions(slot - 1)

    @rule
    def choose(self, slot: int, offered: Offered, stream: Stream) -> int:
        return self.first.choose(slot, offered, stream) if slot == 0 else self.rest.choose(slot - 1, offered, stream)

    @rule
    def probabilities(self, slot: int, offered: Offered) -> Row:
        return self.first.probabilities(slot, offered) if slot == 0 else self.rest.probabilities(slot - 1, offered)

    @rule
    def merits(self, slot: int, offered: Offered) -> Row:
        return self.first.merits(slot, offered) if slot == 0 else self.rest.merits(slot - 1, offered)

    @rule
    def learn(self, slot: int, action: int, outcome: Outcome, stream: Stream) -> None:
        if slot == 0:
            self.first.learn(slot, action, outcome, stream)
        else:
            self.rest.learn(slot - 1, action, outcome, stream)

    @rule
    def end_tick(self) -> None:
        self.first.end_tick()
        self.rest.end_tick()
