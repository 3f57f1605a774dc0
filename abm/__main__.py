"""`python -m abm` is the `abm` command."""

import sys

from abm.cli.main import script

sys.exit(script())
