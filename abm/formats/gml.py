"""GML, through NetworkX."""

import re
from pathlib import Path

import networkx as nx

from abm.errors import InputError
from abm.formats.network import Network
from abm.formats.text import read_lines


def read(path: Path) -> Network:
    # Real files repeat links without declaring a multigraph, and repeat labels, so nodes go by their ids.
    text = re.sub(r"(?m)^([^#\"\n]*?\bgraph\s*\[)", r"\1 multigraph 1 ", "\n".join(read_lines(path)), count=1)
    # NetworkX wants a point in every real number, and would take 1e-05 for 1 and a key `e`.
    text = re.sub(r'("[^"]*"|#.*)|(?<![\w.])(\d++)(?=[eE][-+]?\d)', lambda found: found[1] or f"{found[2]}.0", text)
    try:
        network = Network.from_networkx(nx.parse_gml(text, label="id"))
    except (nx.NetworkXError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(f"{path} is truncated or is not valid GML: {reason}") from error
    network.usual_weights += ("value",)
    return network
