import numpy as np
import pytest

from abm import rule
from abm.engine.table import Table, row_starts


@rule
def add(table, slot, action, amount):
    table[slot, action] += amount
    return len(table.row(slot))


def ragged():
    return Table(np.zeros(6), row_starts([2, 0, 3, 1]))


def test_rows_lie_end_to_end():
    table = ragged()
    assert [add(table, 0, 1, 5.0), add(table, 2, 0, 7.0), add(table, 3, 0, 9.0)] == [2, 3, 1]
    assert table.values.tolist() == [0, 5, 7, 0, 0, 9]


@pytest.mark.parametrize(("slot", "action"), [(0, 2), (0, -1), (1, 0), (4, 0), (-1, 0)])
def test_an_index_outside_its_row_is_an_error(slot, action):
    table = ragged()
    with pytest.raises(IndexError):
        add(table, slot, action, 1.0)
    assert not table.values.any()


@pytest.mark.parametrize("start", [[0, 7], [6, 7], [-1, 1], [2**62, 2**63 - 1]])
def test_a_row_that_sticks_out_of_its_table_is_an_error(start):
    memory = np.zeros(10)
    with pytest.raises(IndexError):
        add(Table(memory[2:8], np.array(start)), 0, 0, 1.0)
    assert not memory.any()
