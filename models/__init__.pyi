from . import adhoc as adhoc
from . import ants as ants
from .adhoc import AdHoc as AdHoc
from .ants import Ants as Ants
