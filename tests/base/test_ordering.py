import numpy as np
import pytest

from batteries.base.ordering import order


@pytest.mark.parametrize(
    "rising",
    [
        ["t2", "T9", "t10"],
        ["-3", "-0.5", "0.25", "0.5", "999", "1,000", "many"],
        ["9 of 12", "10 of 12"],
        [-1, 0.5, 2, 10],
        np.array([0.05, 0.5, 0.9]),
    ],
)
def test_figures_sort_by_their_value(rising):
    assert order(rising[::-1]).tolist() == order(rising, descending=True).tolist() == list(range(len(rising)))[::-1]


def test_blanks_come_last_and_equal_cells_keep_their_order():
    cells = ["", "b", None, "a", "b", float("nan")]
    assert order(cells).tolist() == [3, 1, 4, 0, 2, 5]
    assert order(iter(cells), descending=True).tolist() == [1, 4, 3, 0, 2, 5]
