"""Chooses the reader for a network, in a file or in Python."""

import re
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from abm.errors import InputError
from abm.formats import edge_list, gml, graphml, sndlib, tntp
from abm.formats.network import Network
from abm.formats.table import Table
from abm.formats.text import read_lines, suffix_of, unread

NetworkSource = Path | nx.Graph | pd.DataFrame | np.ndarray | sparse.sparray | sparse.spmatrix | list[Any]

CONVERT = "Save it as GraphML, or as a CSV with the columns source,target,weight"
UNREAD = {  # each is known by how one of its first lines begins
    r"\*(vertices|network)\s": "a Pajek network",
    r"p\s+(sp|edge|col|max|min)\s+\d+\s+\d+\s*$": "a DIMACS graph",
    r"%%MatrixMarket": "a Matrix Market file",
    r"(strict\s+)?(di)?graph\b[^{,]*\{": "a Graphviz DOT graph",
    r"nodedef>": "a GDF graph",
    r"dl\s+n\s*=": "a UCINET DL network",
    r"""[^{,;]+\s\{('.*)?\}\s*$""": "NetworkX's edge list with dictionaries",
    r"""(\[\s*)?\{\s*("|$)""": "JSON",
}


def read_network(given: Any, directed: bool = False) -> Network:
    """`directed` is for edge lists and matrices. The other formats say for themselves."""
    if isinstance(given, Network):
        return given
    if isinstance(given, nx.Graph):
        return Network.from_networkx(given)
    if sparse.issparse(given):
        return _from_matrix(given, None, directed)
    if not isinstance(given, Path):
        return _from_table(Table.of(given), directed)
    network = _from_file(given, directed)
    network.files.insert(0, given)
    return network


def _from_file(path: Path, directed: bool) -> Network:
    suffix = suffix_of(path)
    if suffix in (".graphml", ".xml", ".gexf", ".osm"):
        return graphml.read(path)
    if suffix == ".gml":
        return gml.read(path)
    if suffix == ".map":
        raise InputError(f"{path} is not a network file. Give a .map file as the map.")
    lines = read_lines(path)
    if suffix == ".tntp" or tntp.is_tntp(lines):
        return tntp.parse(lines, path)
    if sndlib.is_sndlib(lines):
        return sndlib.parse(lines, path)
    top = [line.strip()[:1000] for line in lines[:100] if not line.startswith("#")]
    for opening, format_name in UNREAD.items():
        if any(re.match(opening, line, re.IGNORECASE) for line in top):
            raise unread(path, format_name, CONVERT)
    return edge_list.parse(lines, path, directed)


def _from_table(table: Table, directed: bool) -> Network:
    """A square table of numbers is a matrix, unless its columns are named as a link's."""
    names, square = table.as_square() or (None, None)
    if (
        square is None
        or edge_list.has_familiar_ends(list(map(str, table.header)), "")
        or (len(square) <= 3 and any(isinstance(cell, str) and cell for cell in square.columns[0]))
    ):
        return edge_list.network_of(table, directed)
    matrix = square.numbers(square.columns, "weight")
    is_link = np.isfinite(matrix) & (matrix != 0)
    if len(matrix) <= 3 and is_link.diagonal().any():
        raise InputError(
            f"{table.source} could be a matrix or a list of links. "
            "Put 0 on a matrix's diagonal, or give a DataFrame with the columns source and target."
        )
    return _from_matrix(np.where(is_link, matrix, 0), names, directed)


def _from_matrix(given: Any, names: list[Any] | None, directed: bool) -> Network:
    """[from, to], with 0 for no link, as in NetworkX."""
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise InputError(f"a matrix of links must be square, not of shape {given.shape}")
    matrix = sparse.csr_array(given, dtype=float)
    directed = directed or bool((matrix != matrix.T).nnz)
    links = sparse.coo_array(matrix if directed else sparse.triu(matrix))
    nodes: dict[Any, Any] = {node: {} for node in names or range(matrix.shape[0])}
    if len(nodes) < matrix.shape[0]:
        raise InputError("two rows of the matrix have the same name")
    return Network(nodes, np.stack([links.row, links.col], axis=1), {"weight": links.data.tolist()}, directed)
