"""The parameters of the kinship population. The tutorial gives no constants: the defaults are calibrated."""

from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from abm import Changeable, Params
from abm.models.kinship import choice

LARGEST = 1e9  # keeps every sum of energies finite


def _chance(default: float, description: str) -> Any:
    return Field(default, ge=0, le=1, description=description)


def _amount(default: float, description: str) -> Any:
    return Field(default, ge=0, le=LARGEST, description=description)


def _positive(default: float, description: str) -> Any:
    return Field(default, gt=0, le=LARGEST, description=description)


class KinshipParams(Params):
    sharing: Any = Field(
        "progressive",
        description="What an altruist would give a twin: communism, progressive, poll, or file.py:name for your own.",
        examples=list(choice.BUILT_IN["sharing"]),
    )
    kinship: Any = Field(
        "royalty",
        description="How it perceives kinship: royalty, prediction, unknown, or file.py:name for your own.",
        examples=list(choice.BUILT_IN["kinship"]),
    )
    altruists: float = _chance(0.5, "The share of the founders who are altruists.")
    capacity: int = Field(1000, ge=1, le=10**8, description="How many founders there are, and how much food.")
    neutral: Changeable[bool] = Field(
        False, description="The control: the altruism gene does nothing, and nobody helps."
    )
    spatial: bool = Field(False, description="Live on a grid, and meet neighbours in place of remembered relatives.")
    lives: bool = Field(False, description="Record every life history, as the table `lives`.")
    gifts: bool = Field(False, description="Record every gift, as the table `gifts`.")

    founder_energy: float = _positive(20.0, "The energy that each founder starts with.")
    decay: Changeable[float] = _chance(0.1, "The share of its energy that an individual loses each day.")
    upkeep: Changeable[float] = _amount(1.0, "The energy that it then spends on living.")
    ageing: Changeable[float] = _chance(0.0002, "The daily chance of dying, for each day of age.")

    court_chance: Changeable[float] = _chance(0.6, "The daily chance of courting a partner.")
    mating_energy: float = _amount(8.0, "The energy that both need to mate, and the most that each may stake.")
    even_birth_stake: Changeable[float] = _positive(8.0, "The joint stake at which half of all matings give a child.")

    max_hunt_stake: float = _amount(1.0, "The most energy that may be staked on a hunt.")
    prey: Changeable[float] = _amount(250.0, "The energy that a hunt wins when the population equals the capacity.")
    hunt_chance: Changeable[float] = _chance(0.02, "The chance of winning a hunt with no stake.")
    hunt_bonus: Changeable[float] = _chance(0.04, "What an endless stake would add to that chance.")
    half_bonus_stake: Changeable[float] = _positive(0.5, "The stake that adds half of that bonus.")

    relative_chance: Changeable[float] = _chance(
        0.6, "Well mixed: the chance of seeking a relative, and not a stranger."
    )
    remembered: int = Field(4, ge=1, le=1000, description="Well mixed: how many close relatives each remembers.")
    density: float = Field(4.0, ge=0.01, le=LARGEST, description="On the grid: founders for each cell.")
    move_chance: Changeable[float] = _chance(0.02, "On the grid: the daily chance of moving to a random cell nearby.")

    max_allowance: float = _amount(40.0, "The largest tax-free allowance that can evolve.")
    max_poll: float = _amount(10.0, "The largest poll amount that can evolve.")
    features: int = Field(32, ge=1, le=64, description="How many visible features there are, of one bit each.")
    stranger_difference: Changeable[float] = _positive(
        32.0, "Under prediction: how many differing features mean no kinship."
    )
    assumed_kinship: Changeable[float] = _chance(0.5, "Under unknown: the kinship assumed of everyone.")

    altruism_mutation: Changeable[float] = _chance(0.005, "The chance that a child's altruism gene flips.")
    gene_mutation: Changeable[float] = _chance(0.05, "The chance that each of its numeric genes shifts.")
    mutation_size: Changeable[float] = _chance(
        0.1, "The standard deviation of a shift, as a share of the gene's range."
    )
    feature_mutation: Changeable[float] = _chance(0.3, "The chance that one of its visible features flips.")

    @field_validator("sharing", "kinship")
    @classmethod
    def _names_a_function(cls, given: Any, info: ValidationInfo) -> Any:
        choice.find(str(info.field_name), given)
        return given
