"""Every reader, on files as people save them and on damaged ones. What a reader accepts must run in its model."""

import math
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from abm import InputError
from abm.experiments.design import Design, Experiment
from abm.formats.experiment_file import read_cases, read_experiment
from abm.models import AdHoc, Ants, Colonies, Game, Tsp

ROADS = """<FIRST THRU NODE> 2
<NUMBER OF LINKS> 4
~ from to capacity length time b power
1 2 10 9 1.5 0.15 4 ;
2 3 10 9 2 0.15 4 ;
3 2 10 9 2 0 0 ;
1 3 10 9 4.25 1 1 ;"""
TRIPS = "<NUMBER OF ZONES> 3\n<TOTAL OD FLOW> 12.5\nOrigin 1\n2 : 10.0; 3 : 2.5;\nOrigin 2\n3 : 0;"
GML = """graph [ directed 1
node [ id 1 label "Zürich" lon 8.5 lat 47 ]
node [ id 2 graphics [ x 1 y 2 ] ] node [ id 3 ]
edge [ source 1 target 2 weight 1.5 ] edge [ source 2 target 3 weight 2 ]
]"""
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="weight" attr.type="double"><default>2</default></key>
<key id="x" for="node" attr.name="x" attr.type="int"/>
<graph edgedefault="undirected"><node id="1"><data key="x">4</data></node><node id="2"/><node id="3"/>
<edge source="1" target="2"><data key="w">1.5</data></edge><edge source="2" target="3"/></graph></graphml>"""
SNDLIB = "NODES (\n1 ( 0 0 )\n2 ( 0 1.5 )\nZürich ( 2 2 )\n)\nLINKS (\nA ( 1 2 ) 0 0 1.5 0 ( 4 9 )\nB ( 2 Zürich ) 1\n)"
COLONIES = """[[colony]]
name = "Zürich"
objective = { length = 1, congestion = 0.5 }
trips = 2.5
[[colony]]
objective = { b = 1 }
nest = 2
food = 3"""
POINTS = "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: {}\nNODE_COORD_SECTION\n1 0 0\n2 4.5 3\n3 4 0\n4 0 -3\nEOF"
MATRIX = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {}\nEDGE_WEIGHT_SECTION\n{}"
EXPERIMENT = (
    'model = "adhoc"\nruns = 2\n[settings]\nslip = 0.5\n[vary]\n"learner.rate" = [0.1, 1]\n[cases.a]\nnodes = 2'
)


def run(model_class, **options):
    model = model_class(rng=1, **options)
    model.run(ticks=12)
    metrics = model.metrics()
    assert all(value is None or math.isfinite(value) for value in metrics.values())
    return metrics


def beside(path, name, text):
    path.with_name(name).write_text(text)
    return path.with_name(name)


def designed(**planned):
    return Design(Experiment(**planned)).describe()


def with_nodes(path):
    return run(Ants, network=beside(path, "a_net.tntp", ROADS), weight="km")


def walked(path):
    return run(Ants, network=path)


def toured(path):
    return run(Tsp, instance=path)


def played(path):
    return run(Game, game=path)


def from_cases(path):
    return designed(model="adhoc", cases=read_cases(path, AdHoc.params_class.model_fields))


def from_toml(path):
    planned = read_experiment(path)
    return planned if planned["model"] != "adhoc" else designed(**planned)  # any other name might be imported


FILES = {
    "links.csv": ("source,target,weight,type\nBern,Zürich,1.5,directed\nZürich,3,2,undirected\n3,4,0,x", walked),
    "links.txt": ("1 2 1.5\n2 3 2\n1 3 4", walked),
    "links.gml": (GML, walked),
    "links.graphml": (GRAPHML, walked),
    "sndlib.txt": (SNDLIB, lambda path: run(Ants, network=path, weight="km")),
    "a_node.tntp": ("Node Lon Lat ;\n1 -96.5 43 ;\n2 -96 43.5 ;\n3 -97 44 ;", with_nodes),
    "b_net.tntp": (ROADS, lambda path: run(Colonies, network=path, trips=beside(path, "t", TRIPS), ants=5)),
    "trips.tntp": (TRIPS, lambda path: run(Colonies, network=beside(path, "n.tntp", ROADS), trips=path, ants=5)),
    "trips.csv": (
        "from,to,trips\n1,2,10\n1,3,2.5",
        lambda path: run(Colonies, network=beside(path, "n.tntp", ROADS), trips=path, ants=5),
    ),
    "colonies.toml": (COLONIES, lambda path: run(Colonies, network=beside(path, "n.tntp", ROADS), colonies=path)),
    "moving.map": ("type octile\nheight 2\nwidth 4\nmap\n.@T.\nG..S", lambda path: run(Ants, map=path)),
    "drawn.txt": ("N . . #\n. # . .\n. . . F", lambda path: run(Colonies, map=path, between="length,risk")),
    "radio.txt": ("0 0 1\n0 0 0", lambda path: run(AdHoc, map=path)),
    "plane.tsp": (POINTS.format("EUC_2D"), toured),
    "globe.tsp": (POINTS.format("GEO"), toured),
    "full.atsp": (MATRIX.format("FULL_MATRIX", "0 1 2\n3 0 4\n5 6.5 0"), toured),
    "upper.tsp": (MATRIX.format("UPPER_ROW", "0 0\n3"), toured),
    "a.tour": ("TYPE: TOUR\nTOUR_SECTION\n1\n3\n2\n-1", lambda path: run(Tsp, cities=3, tour=path)),
    "plane.csv": ("name,x,y\nZürich,0,0\nB,4.5,3\nC,4,0\nD,0,-3", toured),
    "globe.csv": ("lat,lon\n46.948,7.447\n47.559,7.588\n-12.046,-77.043", toured),
    "matrix.csv": (",a,b,c\na,0,1.5,2\nb,3,0,inf\nc,5,6,0", toured),
    "payoffs.nfg": ('NFG 1 R "A {title}" { "A" "B" } { 2 2 }\n2 1 0 -3 0 0 3/2 1.5', played),
    "outcomes.nfg": ('NFG 1 R "" { "A" "B" }\n{ { "u" } { "l" "é" } }\n{ { "" 2, 1 } { "" 0, -3 } }\n1 2', played),
    "game.csv": (",l,é\nu,2 1,0\nd,-3,1.5", played),
    "game.toml": ('actions = [["u", "d"], ["l", "é"]]\npayoffs = [[1, 0], [0, 2.5]]', played),
    "cases.csv": ("case,learner,learner.rate,nodes\né,lri,0.5,2\nb,q,,3", from_cases),
    "cases.toml": ('[a]\nlearner = { name = "q", rate = 0.5 }\n[b]\nsink = [1, 2]', from_cases),
    "experiment.toml": (EXPERIMENT, from_toml),
}
SAVED = {
    "on Windows": (r".", lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"),
    "with empty rows": (r".", lambda text: "\n" + text.replace("\n", " \n\n")),
    "indented": (r".", lambda text: "  " + text.replace("\n", "\n  ")),
    "with semicolons": (r"csv", lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";")) + "\n;;"),
    "with spaces": (r"csv", lambda text: text.replace(",", " , ")),
    "with minus signs": (r"csv", lambda text: text.replace("-", "−")),
    "under a title": (r"csv|tntp|tsp|tour|map|sndlib", lambda text: "Données, from here to there\n\n" + text),
    "under a header in capitals": (r"csv", lambda text: re.sub(r".*", lambda line: line[0].upper(), text, count=1)),
    "in capitals": (r"tntp|tsp|nfg|map|sndlib", str.upper),
    "in small letters": (r"tntp|tsp|tour|nfg|map|sndlib|drawn", str.lower),
}
NUMBERS = ["nan", "inf", "-inf", "-1", "0", "1", "2", "3", "0.5", "1e-320", "5e-324", "1e-30", "1e30", "1e99", "1e199"]
NUMBERS += ["1e308", "1e999", "4294967297", "9" * 30, "9" * 5000, "1,250", "²", "٣"]
OTHERS = [*"\n\t\0 ,;:#\"'()[]{}<>/\\=~.-é", "", "[]", "{}", '""', "true", "[" * 2000, "a." + "b" * 300, "a." * 2000]


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_same_result_however_it_is_saved(write, name):
    text, use = FILES[name]
    clean = use(write(name, text))
    for way, (suits, saved) in SAVED.items():
        if re.search(suits, name):
            assert use(write(name, saved(text))) == clean, way


@st.composite
def damaged(draw, text):
    """Some numbers, words or marks are replaced, or a line is repeated or dropped, or the file is cut short."""
    for _ in range(draw(st.integers(1, 3))):
        kind = draw(st.sampled_from([r"\d+(\.\d+)?", r"\d+(\.\d+)?", r"\w+|\W", r"\b", r".*\n", r"(?s)(?=(.+))"]))
        if found := list(re.finditer(kind, text)):
            part = draw(st.sampled_from(found))
            if kind == r".*\n":
                patch = part[0] * draw(st.sampled_from([0, 2]))
            else:
                patch = draw(st.sampled_from(NUMBERS if kind.startswith(r"\d") else OTHERS + NUMBERS))
            text = text[: part.start()] + ("" if "(?s)" in kind else patch + text[part.end() :])
    return text


@pytest.mark.parametrize("name", FILES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(drawn=st.data())
def test_a_damaged_file_runs_or_is_refused(write, name, drawn):
    text, use = FILES[name]
    path = write(name, drawn.draw(damaged(text)))
    try:
        assert use(path)
    except InputError as error:
        assert error.reason


@pytest.mark.parametrize(
    "text",
    ["# lon lat\n7 46\n8 47\n", "Dimensions of the trip\nLat [°];Lon [°]\n46;7\n47;8\n", "Lat\tLon\n46,000\t7\n47\t8"],
)
def test_a_header_of_points_is_found(write, text):
    cities = Tsp(instance=write("a.csv", text)).cities
    assert (cities.measure, cities.points.tolist()) == ("KM", [[46, 7], [47, 8]])


def test_thousands_between_semicolons_are_not_taken_for_decimals(write):
    with pytest.raises(InputError, match=r"line 3: 1\.000 could be 1000 or 1,000"):
        read_cases(write("a.csv", "case;nodes\na;500\nb;1.000"), ["nodes"])
    with pytest.raises(InputError, match=r"line 2: 1\.200 could be"):
        Tsp(instance=write("a.csv", "x;y\n5;1.200\n0;0"))
