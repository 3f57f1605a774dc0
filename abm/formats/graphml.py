"""GraphML, through NetworkX."""

import io
import warnings
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx

from abm.errors import InputError
from abm.formats.network import Network
from abm.formats.text import read_bytes


def read(path: Path) -> Network:
    content = read_bytes(path).strip()
    try:
        with warnings.catch_warnings(action="ignore"):  # about ports and untyped keys, which do not matter here
            graph = nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    except ParseError as error:
        raise InputError(f"{path} is truncated or is not XML: {error}") from error
    except (nx.NetworkXError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not valid GraphML: {error}") from error
    # NetworkX reads a key's <default> but leaves applying it to us.
    for _, attributes in graph.nodes(data=True):
        attributes.update(graph.graph["node_default"] | attributes)
    for _, _, attributes in graph.edges(data=True):
        attributes.update(graph.graph["edge_default"] | attributes)
    return Network.from_networkx(graph)
