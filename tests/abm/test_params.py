import pytest

from abm import InputError, Params


class Settings(Params):
    count: int = 1
    share: float = 0.5
    counts: tuple[int, ...] = ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": "1,000"}, "count: '1,000' is not a whole number. Write 1000, with no marks"),
        ({"count": "2 500 000"}, "Write 2500000,"),
        ({"count": "many"}, "Write one like 1234,"),
        ({"share": "0,25"}, "share: '0,25' is not a number. Write 0.25,"),
        ({"share": "1,250"}, "Write 1250 or 1.250,"),
        ({"count": 10**30}, "count: should lie within"),
        ({"counts": (1, -(2**63))}, "counts: should lie within"),
    ],
)
def test_a_number_that_cannot_be_used_is_refused_with_the_cure(options, message):
    with pytest.raises(InputError, match=message):
        Settings(**options)
