from . import adhoc as adhoc
from . import ants as ants
from . import kinship as kinship
from .adhoc import AdHoc as AdHoc
from .ants import Ants as Ants
from .kinship import Kinship as Kinship
