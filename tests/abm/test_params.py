import pytest

from abm import InputError, Params
from abm.cli.run import _setting
from abm.experiments.record import plain


class Settings(Params):
    count: int = 1
    share: float = 0.5
    counts: tuple[int, ...] = ()
    doors: tuple[tuple[int, int], ...] = ()
    span: tuple[float, float] | None = None
    kinds: tuple[tuple[str, float], ...] = ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": "1,000"}, "count: '1,000' is not a whole number. Write 1000, with no marks"),
        ({"count": "2 500 000"}, "Write 2500000,"),
        ({"count": "many"}, "Write one like 1234,"),
        ({"share": "0,25"}, "share: '0,25' is not a number. Write 0.25,"),
        ({"share": "1,250"}, "Write 1250 or 1.250,"),
        ({"counts": ["1,000"]}, "counts: '1,000' is not a whole number"),
        ({"doors": "[1,2],[3,x]"}, "doors: 'x' is not a whole number"),
        ({"count": 10**30}, "count: should lie within"),
        ({"counts": (1, -(2**63))}, "counts: should lie within"),
    ],
)
def test_a_number_that_cannot_be_used_is_refused_with_the_cure(options, message):
    with pytest.raises(InputError, match=message):
        Settings(**options)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("counts", (1, 20, -3)),
        ("doors", ((1, 2),)),
        ("doors", ((1, 2), (3, 4))),
        ("span", (0.5, 1e-9)),
        ("kinds", (("grey wolf", 0.5), ("sheep", 2.0))),
    ],
)
def test_a_tuple_can_be_given_as_it_is_printed(option, value):
    for text in (_setting(plain(value)), str(value), str(plain(value))):
        assert getattr(Settings(**{option: text}), option) == getattr(Settings(**{option: [text]}), option) == value


def test_a_repeated_option_gives_an_item_each_time():
    assert Settings(doors=["1,2", "3,4"]).doors == ((1, 2), (3, 4))
