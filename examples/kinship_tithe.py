"""A sharing function of your own. Also: abm run kinship --sharing examples/kinship_tithe.py:tithe"""

from abm.models import Kinship


def tithe(giver, receiver, params):
    """A tenth of what the giver has, but only to someone too poor to mate."""
    return giver.energy / 10 if receiver.energy < params.mating_energy else 0.0


if __name__ == "__main__":
    model = Kinship(sharing=tithe, rng=1)
    model.run()
    print("altruist share:", model.altruist_share)
