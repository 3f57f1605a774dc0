"""Chooses the reader for a network file."""

from pathlib import Path

from abm.errors import InputError
from abm.formats import edge_list, gml, graphml, sndlib, tntp
from abm.formats.network import Network
from abm.formats.text import read_lines


def read_network(path: Path, directed: bool = False) -> Network:
    """`directed` is for edge lists. The other formats say for themselves."""
    suffix = path.suffix.lower()
    if suffix in (".graphml", ".xml"):
        network = graphml.read(path)
    elif suffix == ".gml":
        network = gml.read(path)
    elif suffix == ".tntp":
        network = tntp.read(path)
    elif suffix in (".map", ".xlsx", ".xls"):
        raise InputError(f"{path} is not a network file. Give a .map file as the map, and save a spreadsheet as CSV.")
    else:
        lines = read_lines(path)
        network = sndlib.parse(lines, path) if sndlib.is_sndlib(lines) else edge_list.parse(lines, path, directed)
    network.files.insert(0, path)
    return network
