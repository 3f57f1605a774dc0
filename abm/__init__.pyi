from . import learners as learners
from . import models as models
from .engine.agent import Agent as Agent
from .engine.errors import InputError as InputError
from .engine.model import Model as Model
from .engine.rules import rule as rule
from .experiments.store import load as load
from .visualization.figure import draw as draw
