import pytest

from abm import InputError
from abm.formats.game_files import read_game

PAYOFFS = [[[2, 1], [0, 0], [1.5, 1.5]], [[0, -3], [1, 2], [4, 4]]]
SAMPLES = {
    "payoff.nfg": 'NFG 1 R "A {title}" { "A" "B" } { 2 3 }\n\n2 1 0 -3 0 0 1 2 3/2 1.5 4 4',
    "outcome.nfg": 'NFG 1 R "" { "A" "B" }\n{ { "u" "d" } { "l" "m" "r" } }\n"note"\n'
    '{ { "" 2, 1 } { "" 0, -3 } { "" 1 2 } { "x" 3/2, 3/2 } { "" 4, 4 } }\n1 2 0 3 4 5',
    "named.csv": ',l,m,r\nu,"(2, 1)",0,1.5\nd,"(0, -3)","(1, 2)",4\n',
    "bare.csv": "(2,1),0,1.5\n(0,-3),(1,2),4",
    "excel.csv": "\ufeffMy game;;;\r\n;;;\r\nrow/column;l;m;r\r\nu;2 1;0;1,5\r\nd;0 -3;1 2;4\r\n",
    "numbered.csv": ",0,1,2\n0,2 1,0,1.5\n1,0 -3,1 2,4",
    "a.toml": "payoffs = [[[2, 1], [0, 0], [1.5, 1.5]], [[0, -3], [1, 2], [4, 4]]]",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_game(write, name):
    assert read_game(write(name, SAMPLES[name])).payoffs.tolist() == PAYOFFS


def test_actions_keep_their_names(write):
    for name in ("outcome.nfg", "named.csv", "excel.csv"):
        assert read_game(write(name, SAMPLES[name])).actions == (("u", "d"), ("l", "m", "r"))


def test_a_common_payoff_for_three_players_with_a_coin(write):
    text = 'actions = [["a"], ["a"], ["a", "b"]]\npayoffs = [[[1, 2]]]\nspread = [[[0, 5]]]'
    table = read_game(write("a.toml", text))
    assert (table.payoffs[0, 0].tolist(), table.spread[0, 0, 1].tolist()) == ([[1] * 3, [2] * 3], [5] * 3)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.nfg", SAMPLES["payoff.nfg"][:-4], "has 10 payoffs, and should have 12"),
        ("a.nfg", SAMPLES["outcome.nfg"][:70], "truncated"),
        ("a.nfg", 'NFG 1 R "" { "A" "B" } { 99999999 99999999 } 1 1', "should have"),
        ("a.csv", '1,"2,5"\n3,4', "line 1"),
        ("a.csv", "1,2\n3", "line 2"),
        ("a.csv", "1,2,x\n3,4,5\n6,7,8", "line 1"),
        ("a.csv", ",C,D\nC,3,3,0,5\nD,5,0,1,1", "line 2: 5 values for 3 columns"),
        ("a.csv", ";C;D\nC;3,3;0,5\nD;5,0;1,1", "one number or two"),
        ("a.csv", "3 0\n5 1", "two columns or a pair"),
        ("a.csv", "row,col,p1,p2\n0,0,3,3\n0,1,0,5", "must be a matrix"),
        ("a.csv", "1.500;7,5\n1;2", "some a point"),
        ("a.csv", "1.500;7\n1;2", "1.500 could be 1500 or 1,500"),
        ("a.csv", "price,1,2\n1,5,6\n2,7,8", "line 1: 'price' could begin a header"),
        ("a.csv", ",l,r\nu,1,2\nd,3,4\nTotal,4,6", "line 4: 'Total' looks like a summary"),
        ("a.csv", ",l,r,Total\nu,1,2,3\nd,3,4,7", "line 1: 'Total' looks like a summary"),
        ("a.toml", "payofs = [[1]]", "Did you mean 'payoffs'"),
    ],
)
def test_faulty_games_name_the_cause(write, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_game(write(name, text))
