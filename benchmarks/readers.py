"""CPU seconds to read each format at two sizes: python benchmarks/readers.py [ROWS] [NAME]..."""

import math
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from abm.formats import tntp
from abm.formats.experiment_file import read_cases
from abm.formats.game_files import read_game
from abm.formats.grid_map import read_map
from abm.formats.text import read_lines
from abm.models.ants.model import GARDEN
from abm.models.ants.params import AntsParams
from abm.models.tsp.params import TspParams
from abm.models.tsp.world import load_cities
from abm.models.walking.world import load_terrain


def samples(count: int) -> dict[str, Callable[[], str]]:
    """Each has about `count` links, cells, cities, cases or payoffs."""
    rng, nodes, side = np.random.default_rng(1), range(1, count // 4 + 1), math.isqrt(count)
    links = list(enumerate(rng.integers(1, len(nodes) + 1, (count, 2)).tolist(), 1))

    def rows(form: str) -> str:
        return "".join(form.format(n=n, a=a, b=b) + "\n" for n, (a, b) in links)

    def each_node(form: str) -> str:
        return "".join(form.format(node) + "\n" for node in nodes)

    return {
        "links.csv": lambda: "source,target,weight\n" + rows("{a},{b},{n}.5"),
        "links_net.tntp": lambda: f"<NUMBER OF LINKS> {count}\n" + rows("{a} {b} 10 9 {n}.5 0.15 4 0 0 1 ;"),
        "links.txt": lambda: f"NODES (\n{each_node('{} ( 1 2 )')})\nLINKS (\n{rows('L{n} ( {a} {b} ) 0 0 1 0 ( )')})",
        "links.gml": lambda: f"graph [\n{each_node('node [ id {} ]')}{rows('edge [ source {a} target {b} w {n} ]')}]",
        "links.graphml": lambda: (
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="w" attr.name="weight" attr.type="int"/>'
            + "<graph>"
            + rows('<edge source="{a}" target="{b}"><data key="w">{n}</data></edge>')
            + "</graph></graphml>"
        ),
        "trips.tntp": lambda: "Origin 1\n" + rows("{a} : {n}.5;"),
        "map.txt": lambda: ("." * side + "\n") * side,
        "cities.csv": lambda: "name,x,y\n" + rows("c{n},{a}.5,{b}"),
        "cities.tsp": lambda: (
            f"DIMENSION: {count}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n" + rows("{n} {a} {b}")
        ),
        "game.csv": lambda: (",".join(["1.5"] * side) + "\n") * side,
        "game.nfg": lambda: f'NFG 1 R "" {{ "A" "B" }} {{ {side} {side} }}\n' + "1 2.5 " * side**2,
        "cases.csv": lambda: "case,nodes,slip\n" + rows("c{n},{a},0.{b}"),
    }


READERS = {
    "links": lambda path: load_terrain(AntsParams(network=path), GARDEN),
    "trips": lambda path: tntp.parse_trips(read_lines(path), path),
    "map": read_map,
    "cities": lambda path: load_cities(TspParams(instance=path, ants=25), np.random.default_rng(1)),
    "game": read_game,
    "cases": lambda path: read_cases(path, ["nodes", "slip"]),
}


def seconds(name: str, text: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_text(text, "utf-8")
        start = time.process_time()
        READERS[path.stem.removesuffix("_net")](path)
        return time.process_time() - start


if __name__ == "__main__":
    count = int(float(sys.argv[1])) if sys.argv[1:] else 1_000_000
    small, large = samples(count // 10), samples(count)
    print(f"| file | {count // 10:,} | {count:,} |\n|---|---|---|")
    for name in sys.argv[2:] or large:
        print(f"| {name} | {seconds(name, small[name]()):.2f} | {seconds(name, large[name]()):.2f} |", flush=True)
