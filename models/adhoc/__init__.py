"""Mobile nodes, each seeing only its own cell, learn to link a source to a sink by radio."""

from abm.models.adhoc.agents import Node
from abm.models.adhoc.model import AdHoc

__all__ = ["AdHoc", "Node"]
