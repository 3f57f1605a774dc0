import networkx as nx
import pytest

from abm import InputError
from abm.formats.read_network import read_network
from abm.models.walking.terrain import NetworkTerrain

LINKS = [("1", "2", 1.5), ("2", "5", 2.0), ("1", "5", 4.25)]
CSV = "source,target,weight\n1,2,1.5\n2,5,2\n1,5,4.25\n"
GML = """graph [
  node [ id 1 label "Zürich" ] node [ id 2 label "B" ] node [ id 5 label "B" ]
  edge [ source 1 target 2 weight 1.5 ] edge [ source 2 target 5 weight 2 ] edge [ source 1 target 5 weight 4.25 ]
]"""
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="weight" attr.type="double"><default>2</default></key>
<graph edgedefault="undirected"><node id="1"/><node id="2"/><node id="5"/>
<edge source="1" target="2"><data key="w">1.5</data></edge><edge source="2" target="5"/>
<edge source="1" target="5"><data key="w">4.25</data></edge></graph></graphml>"""
TNTP = """<NUMBER OF NODES> 5
<FIRST THRU NODE> 2
<NUMBER OF LINKS> 3
<END OF METADATA>
~ from to capacity length time b power speed toll type ;
1 2 10 9 1.5 0.15 4 0 0 1 ;
2 5 10 9 2 0.15 4 0 0 1 ;
1 5 10 9 4.25 0.15 4 0 0 1;"""
SNDLIB = """?SNDlib native format; type: network; version: 1.0
NODES (
  1 ( 0 0 )
  2 ( 0 1 )
  5
)
LINKS (
  L1 ( 1 2 ) 0 0 1.5 0 ( 40 3290 )
  L2 ( 2 5 ) 0 0 2 0 ( )
  L3 ( 1 5 ) 0 0 4.25 0 ( 40 3290 80 5000 )
)"""
SAMPLES = {"a.csv": CSV, "a.gml": GML, "a.graphml": GRAPHML, "a_net.tntp": TNTP, "a.txt": SNDLIB}


def links_in(path):
    network = read_network(path)
    _, weights = network.weights("routing_cost" if "LINKS (" in path.read_text("utf-8") else None)
    return sorted(
        (str(link.source), str(link.target), weight) for link, weight in zip(network.links, weights, strict=True)
    )


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "  \n\n"),
    ],
    ids=["clean", "windows", "spaced"],
)
def test_every_format_gives_the_same_links(write, name, saved):
    assert links_in(write(name.upper(), saved(SAMPLES[name]))) == sorted(LINKS)


@pytest.mark.parametrize(
    "text",
    [
        "Source;Target;Weight\n1;2;1,5\n2;5;2\n1;5;4,25\n",
        "sep=;\nSource;Target;Weight\n1;2;1.5\n;;\n2;5;2\n1;5;4.25\n",
        "from\tto\tWEIGHT\n1\t2\t1,5\n2\t5\t2\n1\t5\t4,25",
        "Roads from here to there,,\n,,\n" + CSV,
        'weight,note,to,from\n1.5,"a, b",2,1\n2,,5,2\n4.25,"two\nlines",5,1',
        '"source","target","weight"\n"1","2","1,5"\n"2","5","2"\n"1","5","4,25"',
        ",source,target,weight\n0,1,2,1.5\n1,2,5,2\n2,1,5,4.25\n",
        "source , target , weight\n1 , 2 , 1.5,\n2, 5, 2\n1,5,4.25",
        "town a,town b,weight\n1,2,1.5\n2,5,2\n1,5,4.25\n",
        "# a comment\n1 2  1.5\n2 5 2\n1 5 4.25\n",
        "1,2,1.5\n2,5,2\n1,5,4.25\n",
        CSV + "#1,7,3\n",
        "1 2 1,5\n2 5 2,0\n1 5 4,25\n",
        "Roads,2024\n" + CSV,
        "source;target;weight;unused\n1;2;1,5;1.000\n2;5;2;1\n1;5;4,25;2\n",
        "Roads\n1;2;1,5\n2;5;2\n1;5;4,25\n",
    ],
)
def test_edge_lists_as_people_save_them(write, text):
    assert links_in(write("a.csv", text)) == sorted(LINKS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\nb,c\n", "line 1: cannot tell"),
        ("source,weight\na,2\nb,3\n", "line 1: cannot tell"),
        ("road,a,b,weight\n1,1,2,1\n2,2,3,1\n", "line 1: cannot tell"),
        (",a,b\n0,5,6\n1,6,7\n", "line 1: cannot tell"),
        ('source,target,note\nA,B,x\nB,C,"12 inch\nA,C,y\n', "line 3 is never closed"),
        ("source,target\n1,2.0\n2,3.0\n", "both a node 2 and a node 2.0"),
        (CSV + "1,7,2,9\n", "line 5: 4 values"),
        (CSV + "7\n", "line 5: a link needs a node at each end"),
        (CSV + "1,7,\n", "line 5: .* missing its weight"),
        (CSV + "1,7,-2\n", "line 5: .* negative weight"),
        (CSV + "1,7,nan\n", "line 5: .* not a finite number"),
        ('source,target,weight\n1,2,"1,250"\n', "line 2: 1,250 could be 1250 or 1.250"),
        ("source;target;weight\n1;2;980\n2;3;1.250\n", "line 3: 1.250 could be 1250 or 1,250"),
        ("source;target;weight\n1;2;5,5\n2;3;1.250,5\n", "line 3: .* '1.250,5', which is not a finite number"),
        ("source;target;weight\n1;2;1.250\n2;3;2,5\n", "a comma and some a point: 2,5 and 1.250"),
        ("source,target,weight,weight\n1,2,3,4\n", "same name"),
        ("source,target\nZürich,Bern".encode("latin-1"), "not UTF-8"),
        ("\n\n", "is empty"),
    ],
)
def test_faulty_or_ambiguous_edge_lists_name_the_cause(write, text, cause):
    with pytest.raises(InputError, match=cause):
        links_in(write("a.csv", text))


@pytest.mark.parametrize("text", ["A u 1\nu v 2\nv B 3", "a,b,weight\nstart,x,1\nstart,end,2\nx,end,3"])
def test_a_link_between_nodes_named_like_columns_is_no_header(write, text):
    assert sorted(weight for *_, weight in links_in(write("a.csv", text))) == [1, 2, 3]


def test_edge_lists_run_both_ways_unless_told(write):
    assert not read_network(write("a.csv", CSV)).directed
    assert read_network(write("a.csv", CSV), directed=True).directed
    mixed = read_network(write("a.csv", "Source,Target,TYPE\na,b,Directed\nb,c,Undirected"))
    assert mixed.directed
    assert sorted(link[:2] for link in mixed.links) == [("a", "b"), ("b", "c"), ("c", "b")]


@pytest.mark.parametrize("name", ["a.gml", "a.graphml", "a_net.tntp", "a.txt"])
def test_a_file_cut_anywhere_is_refused(write, name):
    for length in range(20, len(SAMPLES[name]) - 2):
        with pytest.raises(InputError, match="truncated"):
            read_network(write(name, SAMPLES[name][:length]))


def test_a_node_is_one_node_however_its_accent_is_stored(write):
    network = read_network(write("a.csv", "from,to,Travel Time\nZ\u00fcrich,Bern,1\nZu\u0308rich,New Town,2"))
    terrain = NetworkTerrain.of(network, "travel_time")
    assert terrain.labels == ["Z\u00fcrich", "Bern", "New Town"]
    assert [terrain.find(name) for name in ("ZU\u0308RICH", "new\xa0 town")] == [0, 2]


@pytest.mark.parametrize(
    ("text", "warning"),
    [("from,to\nBern,a\nBERN,b", "a node 'Bern' and a node 'BERN'"), ("from,to\na,b\n#c,b", "line 3 begins with #")],
)
def test_what_may_be_a_slip_gets_a_warning(write, caplog, text, warning):
    read_network(write("a.csv", text))
    assert warning in caplog.text


def test_a_gml_number_may_have_an_exponent_and_no_point(write):
    path = write("a.gml", GML.replace("1.5", "15e-1").replace("weight 2", "weight 2E+00").replace('"B"', '"1e5"'))
    assert links_in(path) == sorted(LINKS)
    assert read_network(path).labels() == ["Zürich", "1e5", "1e5"]


def test_kilometres_are_great_circles(write):
    graph = nx.Graph([("pole", "equator")])
    graph.add_node("pole", Latitude=90, Longitude=12)
    graph.add_node("equator", lat=0, lon=-70)
    nx.write_graphml(graph, path := write("a.graphml", ""))
    assert read_network(path).weights("km")[1] == pytest.approx([10_007.5], abs=0.1)


@pytest.mark.parametrize(
    ("name", "nodes", "links", "pairs"),
    [
        ("networks/Abilene.gml", 11, 14, 14),
        ("networks/Abilene.graphml", 11, 14, 14),
        ("networks/Geant2012.graphml", 40, 61, 61),
        ("networks/Cogentco.graphml", 197, 245, 243),
        ("networks/Eunetworks.gml", 15, 19, 16),
        ("networks/germany50.txt", 50, 88, 88),
        ("tntp/Braess_net.tntp", 4, 5, 5),
        ("tntp/SiouxFalls_net.tntp", 24, 76, 76),
        ("tntp/Anaheim_net.tntp", 416, 914, 914),
    ],
)
def test_real_networks_have_their_published_sizes(data, name, nodes, links, pairs):
    network = read_network(data / name)
    assert (len(network.nodes), len(network.links)) == (nodes, links)
    assert len(NetworkTerrain.of(network, None).cost) == pairs * (1 if network.directed else 2)
