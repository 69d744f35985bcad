from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psi_tasks.core.bins import NumericBins
from psi_tasks.core.edges import short_labels


@pytest.mark.parametrize(
    ("edges", "middle"),
    [
        ((1234561.123456, 1234563.654321), "(1234561, 1234564]"),
        ((1234561.123456, 1234561.254321), "(1234561.1, 1234561.3]"),
        ((0.123456789, 0.987654321), "(0.123457, 0.987654]"),
        ((-1.000000123, -1.000000045), "(-1.0000001, -1]"),
        ((1.23456789e-9, 600.25), "(1.23457e-09, 600.25]"),
    ],
)
def test_edges_are_short_and_stay_apart(edges, middle):
    assert short_labels(NumericBins(edges).bins)[1] == middle


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), unique=True, min_size=2))
def test_short_edges_still_ascend(edges):
    *ranges, _, _ = short_labels(NumericBins(tuple(sorted(edges))).bins)
    highs = [float(label[:-1].split(", ")[1]) for label in ranges]
    assert all(low < high for low, high in pairwise(highs))
