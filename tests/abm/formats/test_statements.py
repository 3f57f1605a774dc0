"""What a file says of its weights, directions, columns, units and tolls is obeyed. What it leaves open is asked."""

import gzip

import networkx as nx
import numpy as np
import pytest

from abm import InputError
from abm.formats.experiment_file import read_cases
from abm.formats.game_files import read_game
from abm.formats.read_cities import read_cities
from abm.formats.read_network import read_network
from abm.models import Ants, Colonies, Markov


def links_in(path, weight=None, **options):
    network = read_network(path, **options)
    return sorted((*map(str, link), cost) for link, cost in zip(network.links, network.weights(weight)[1], strict=True))


def graphml(body, keys="", edgedefault="directed"):
    return (
        f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{keys}'
        f'<graph edgedefault="{edgedefault}">{body}</graph></graphml>'
    )


def tntp(header, *links, tags=""):
    return f"<NUMBER OF LINKS> {len(links)}\n{tags}\n<END OF METADATA>\n~ {header} ;\n" + " ;\n".join(links)


@pytest.mark.parametrize(
    ("header", "more", "weight"),
    [
        ("minutes", "", "minutes"),
        ("minutes,road,opened", ",A1,2020-01-31", "minutes"),
        ("Weight (min),toll", ",7", "Weight (min)"),
        ("length,link_id,directed", ",7,0", "length"),
    ],
)
def test_the_only_number_on_the_links_is_their_weight(write, header, more, weight):
    path = write("a.csv", f"source,target,{header}\nA,B,1{more}\nB,C,1{more}\nA,C,100{more}")
    model = Ants(network=path, nest="A", food="C")
    assert (model.params.weight, model.optimal_cost) == (weight, 2)
    assert Ants(network=path, nest="A", food="C", weight="hops").optimal_cost == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target,minutes,toll\nA,B,1,2", "several numbers: minutes, toll"),
        ("source,target,minutes\nA,B,1\nB,C,25 min\nA,C,3", "line 3: .* '25 min'"),
        ("source,target,minutes\nA,B,10 min\nB,C,25 min", "line 2: .* '10 min'"),
        ("source,target,minutes\nA,B,1\nB,C,\nA,C,", "line 3: .* missing its minutes"),
        ("source,target,oneway\nA,B,yes\nB,C,reversible", "line 3: oneway is 'reversible'"),
        ("source,target,minutes\nA,B,1\nB,C,2\nTotal,,3", "line 4: 'Total' looks like a summary"),
        ("0,1,4\n1,0,2\n4,2,0", "could be a matrix"),
    ],
)
def test_a_weight_or_a_direction_in_doubt_is_asked_for(write, text, cause):
    with pytest.raises(InputError, match=cause):
        links_in(write("a.csv", text))


def test_objectives_settle_which_of_several_numbers_count(write):
    path = write("a.csv", "from,to,toll,minutes\nA,B,1,5\nB,C,1,5\nA,C,9,1")
    assert Colonies(network=path, between="minutes,toll").params.weight == "minutes"
    assert Colonies(network=path, colonies=[{"objective": {"congestion": 1, "toll": 1}}]).params.weight == "toll"
    with pytest.raises(InputError, match="weight: the links have several numbers"):
        Colonies(network=path)


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("directed", "true false"),
        ("directed", "1 0"),
        ("One-Way", "YES no"),
        ("two_way", "FALSE TRUE"),
        ("dir_flag", "1 0"),
        ("direction", "one-way both"),
    ],
)
def test_a_column_of_directions_is_obeyed(write, column, words):
    one_way, two_way = words.split()
    text = f"link_id,from_node_id,to_node_id,{column},length\n1,a,b,{one_way},4\n2,b,c,{two_way},5"
    assert links_in(write("link.csv", text)) == [("a", "b", 4), ("b", "c", 5), ("c", "b", 5)]


def test_other_statements_of_direction(write):
    assert links_in(write("a.csv", "u,v,oneway\na,b,-1")) == [("b", "a", 1)]
    assert read_network(write("a.txt", "# Directed graph: x\n# FromNodeId\tToNodeId\n0\t1\n1\t2")).directed
    assert not read_network(write("a.csv", "from,to,direction,type\na,b,N,road\nb,c,E,rail")).directed


def test_osmnx_and_gml_have_their_usual_weights(write):
    streets = nx.MultiDiGraph(crs="epsg:4326")
    streets.add_nodes_from([(1, {"x": "7", "y": "0"}), (2, {"x": "8", "y": "0"})])
    streets.add_edge(1, 2, osmid="5", length="120000.5", lanes="2", oneway="False")
    nx.write_graphml(streets, path := write("a.graphml", ""))
    assert links_in(path) == [("1", "2", 120_000.5)]
    assert links_in(path, "km")[0][2] == pytest.approx(6371 * np.pi / 180)
    nx.write_graphml(nx.MultiDiGraph(streets, crs="EPSG:32632"), path)
    with pytest.raises(InputError, match="km needs a longitude"):
        links_in(path, "km")
    text = "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 value 3 width 9 ] ]"
    assert links_in(write("a.gml", text)) == [("1", "2", 3)]


def test_graphml_keeps_every_link_and_its_direction(write):
    keys = '<key id="w" attr.name="weight" attr.type="int"/><key id="t" attr.name="t" attr.type="date"/><key id="n"/>'
    body = """<node id="a"><data key="undeclared">?</data><graph edgedefault="undirected">
      <node id="b"/><node id="c"/><edge source="b" target="c"><data key="w">1</data></edge></graph></node>
    <edge id="e" source="a" target="b"><data key="w">2</data><data key="t">today</data></edge>
    <edge id="e" source="a" target="b"><data key="w">3.5</data></edge>
    <edge source="a" target="c" directed="false"><data key="w">4</data></edge>"""
    expected = [("a", "b", 2), ("a", "b", 3.5), ("a", "c", 4), ("b", "c", 1), ("c", "a", 4), ("c", "b", 1)]
    assert links_in(write("a.graphml", graphml(body, keys))) == expected


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_graphml_is_read_as_networkx_wrote_it(write, kind):
    rng, graph = np.random.default_rng(1), kind()
    graph.add_weighted_edges_from(zip(*rng.integers(9, size=(2, 40)).tolist(), rng.random(40).tolist(), strict=True))
    nx.write_graphml(graph, path := write("a.graphml.gz", ""))
    assert links_in(path) == sorted((str(a), str(b), weight) for a, b, weight in graph.edges(data="weight"))
    assert read_network(path).directed == graph.is_directed()


@pytest.mark.parametrize(
    "header",
    [
        "init_node term_node length capacity free_flow_time b power critical_speed lanes",
        "Init node\tTerm node\tLength (ft)\tCapacity\tFree Flow Time (min)\tB\tPower\tCritical speed\tLanes",
        "i j\tlength capacity\tfftt alpha beta critical_speed lanes",
        "Init node  Term node  Length  Capacity (veh/h)  Free Flow Time  B  Power  critical_speed  Lanes",
    ],
)
def test_a_tntp_header_names_the_columns(write, header):
    network = read_network(write("a_net.txt", tntp(header, "1 2 9 900 3 0.15 4 60 2")))
    assert " ".join(network.attributes) == "length capacity free_flow_time b power critical_speed lanes"
    assert [float(cells[0]) for cells in network.attributes.values()] == [9, 900, 3, 0.15, 4, 60, 2]


@pytest.mark.parametrize("length", [1.8, 1800, 5900])
def test_planar_tntp_coordinates_are_not_degrees(write, length):
    path = write("a_net.tntp", tntp("", f"1 2 900 {length} 3"))
    write("a_Nodes.tntp", "Node X Y ;\n1 1.0 2.0 ;\n2 2.0 3.0 ;")
    assert read_network(path).positions().tolist() == [[1, 2], [2, 3]]
    with pytest.raises(InputError, match="km needs degrees"):
        links_in(path, "km")
    for nodes in ("Node X Y\n1 13 0\n2 13.015 0", "Node Latitude Longitude\n1 0 13\n2 0 13.015"):
        write("a_Nodes.tntp", nodes)
        assert links_in(path, "km")[0][2] == pytest.approx(0.015 * 6371 * np.pi / 180)


def test_sioux_falls_lies_on_the_globe(data):
    assert links_in(data / "tntp/SiouxFalls_net.tntp", "km")[0] == ("1", "2", pytest.approx(4.83, abs=0.01))


@pytest.mark.parametrize("tolled", ["network", "trips"])
def test_drivers_weigh_tolls_and_traffic_slows_only_the_time(write, tolled):
    # With x of 10 trips on the tolled link, it costs 1 + x + 2 × 3, and the other 10. So x is 3.
    tags = {tolled: "<TOLL FACTOR> 2\n"}
    links = "1 80 1 0 1 1 1 0 3 1", "1 80 1 0 10 0 1 0 0 1"
    model = Colonies(
        network=write("a_net.tntp", tntp("", *links, tags=tags.get("network", ""))),
        trips=write("a_trips.tntp", f"<NUMBER OF ZONES> 2\n{tags.get('trips', '')}Origin 1\n80 : 10;"),
        ants=1000,
        rng=1,
    )
    model.run(ticks=3000)
    assert model.params.weight == "generalized_cost"
    assert model.links()[["flow", "time"]].to_numpy() == pytest.approx(np.array([[3, 4], [7, 10]]), abs=0.2)
    assert model.relative_gap < 0.01


def test_a_distance_factor_adds_to_the_cost(write):
    path = write("a_net.tntp", tntp("", "1 2 1 8 1 0 1 0 1000 1", tags="<DISTANCE FACTOR> 0.5\n<TOLL FACTOR> 0"))
    assert (links_in(path), links_in(path, "free_flow_time")) == ([("1", "2", 5)], [("1", "2", 1)])


@pytest.mark.parametrize(
    ("text", "measure", "points"),
    [
        ("x (km),y (m)\n1,500\n2,0", "EXACT", [[1, 0.5], [2, 0]]),
        ("x (°E),y (°N)\n7,46\n8,47", "KM", [[46, 7], [47, 8]]),
        (f"lat (rad),lon (rad)\n0,{np.pi}\n0,0", "KM", [[0, 180], [0, 0]]),
        ("stop_id,stop_lat,stop_lon\n1,46,7\n2,47,8", "KM", [[46, 7], [47, 8]]),
    ],
)
def test_the_units_of_points_are_obeyed(write, text, measure, points):
    cities = read_cities(write("a.csv", text))
    assert (cities.measure, cities.points.tolist()) == (measure, points)


@pytest.mark.parametrize("read", [read_network, read_game, read_cities])
def test_a_first_row_of_0_1_is_a_header_or_a_question(write, read):
    with pytest.raises(InputError, match="line 1: '0,1' could be the header that pandas writes"):
        read(write("a.csv", "0,1\n3,4\n5,6"))


def test_pandas_numbering_is_a_header_where_the_rest_shows_it(write):
    assert links_in(write("a.csv", "0,1,2\nA,B,5")) == links_in(write("b.csv", ",0,1,2\n0,A,B,5")) == [("A", "B", 5)]
    assert links_in(write("a.txt", "0 1\n1 2")) == [("0", "1", 1), ("1", "2", 1)]
    assert read_cities(write("a.csv", ",0,1\n0,3,4\n1,5,6\n2,7,8")).points.tolist() == [[3, 4], [5, 6], [7, 8]]
    line = "0,1,2\n1,0,1\n2,1,0"
    assert read_cities(write("a.csv", line)).matrix.tolist() == [[0, 1, 2], [1, 0, 1], [2, 1, 0]]
    assert read_cities(write("a.csv", f"0,1,2\n{line}")).matrix.tolist() == [[0, 1, 2], [1, 0, 1], [2, 1, 0]]


@pytest.mark.parametrize("last", ["Total,7,0.15", "Average,3.5,0.075", "Sum of both,7,"])
def test_a_summary_is_no_case(write, last):
    with pytest.raises(InputError, match=r"line 4: .* looks like a summary"):
        read_cases(write("a.csv", f"case,nodes,slip\na,3,0.05\nb,4,0.1\n{last}"), ["nodes", "slip"])
    assert list(read_cases(write("a.csv", "case,nodes\nlow,1\nhigh,9\naverage,4"), ["nodes"]))[-1] == "average"


@pytest.mark.parametrize("text", ["1,#DIV/0!\n3,4", "#DIV/0!,2\n3,4", "1,2\n#DIV/0!,4", ",l,r\nu,1,2\nd,#DIV/0!,4"])
def test_a_spreadsheets_error_is_named(write, text):
    with pytest.raises(InputError, match="'#DIV/0!' is not a payoff"):
        read_game(write("a.csv", text))


def test_packed_files_are_read(write, data):
    def packed(name):
        return write(name.partition("/")[2] + ".gz", gzip.compress((data / name).read_bytes()))

    assert read_cities(packed("tsplib/gr17.tsp")).matrix[0, 1] == 633
    assert read_game(packed("games/pd.nfg")).shape == (2, 2)
    assert len(Markov(problem=packed("markov/recycling.dpomdp")).problem.actions) == 2
    path = packed("networks/Abilene.gml")
    assert len(read_network(path).links) == 14
    with pytest.raises(InputError, match="truncated"):
        read_network(write(path.name, path.read_bytes()[:-20]))


@pytest.mark.parametrize(
    ("name", "text", "format_name"),
    [
        ("a.xlsx", b"PK\3\4\xff", "an Excel workbook"),
        ("a.csv.zip", b"PK\3\4\xff", "an archive"),
        ("a.gr", "c roads\np sp 2 1\na 1 2 5", "DIMACS"),
        ("a.net", "\n".join(nx.generate_pajek(nx.path_graph(3))), "Pajek"),
        ("a.gexf", "\n".join(nx.generate_gexf(nx.path_graph(3))), "GEXF"),
        ("a.txt", "\n".join(nx.generate_edgelist(nx.karate_club_graph())), "NetworkX's edge list"),
        ("a.edgelist", "\n".join(nx.generate_edgelist(nx.path_graph(3))), "NetworkX's edge list"),
        ("a.json", '{"nodes": [], "links": []}', "JSON"),
    ],
    ids=lambda value: value[:12],
)
def test_a_format_that_is_not_read_is_named(write, name, text, format_name):
    with pytest.raises(InputError, match=f"{format_name}.* not supported"):
        read_network(write(name, text))
