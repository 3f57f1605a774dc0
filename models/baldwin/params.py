"""The parameters of the Baldwin effect. The defaults are Hinton and Nowlan's."""

from typing import Literal, Self

from pydantic import Field, model_validator

from abm import Changeable, InputError, Params


class BaldwinParams(Params):
    inheritance: Literal["darwin", "baldwin", "lamarck"] = Field(
        "baldwin", description="darwin: no learning. baldwin: learning that is not inherited. lamarck: inherited."
    )
    population: int = Field(1000, ge=1, le=10**9, description="How many organisms each generation has.")
    genes: int = Field(20, ge=1, le=1000, description="How many genes must all be right at once.")
    tries: Changeable[int] = Field(1000, ge=1, le=10**15, description="How many guesses an organism makes in its life.")
    plasticity: float = Field(
        0.5, ge=0, le=1, description="The share of the founders' alleles that are left to learning; none under darwin."
    )
    mutation: Changeable[float] = Field(
        0.0, ge=0, le=1, description="The chance that a child's allele is drawn as a founder's is."
    )
    period: Changeable[int] = Field(
        0, ge=0, le=10**15, description="The generations between moves of the target. 0 keeps it fixed."
    )
    unstable: Changeable[int] = Field(
        5, ge=0, description="For how many genes, the first ones, a move draws the target afresh."
    )

    @model_validator(mode="after")
    def _unstable_genes_exist(self) -> Self:
        if self.period and self.unstable > self.genes:
            raise InputError(f"cannot be more than the {self.genes} genes", "unstable")
        return self
