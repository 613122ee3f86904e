import pytest

from tests.nodes import number_cases, rotation_cases, vector_cases
from tests.nodes.table import check

GROUPS = {
    "numbers": number_cases.ARITHMETIC + number_cases.RANGES + number_cases.LOGIC,
    "vectors": vector_cases.VECTORS + vector_cases.COLOURS,
    "matrices": vector_cases.MATRICES + vector_cases.CONVERSIONS,
    "decompositions": vector_cases.DECOMPOSITIONS,
    "quaternions": rotation_cases.QUATERNIONS,
    "transforms": rotation_cases.TRANSFORMS,
    "cracking": rotation_cases.CRACKING,
}


@pytest.mark.parametrize("group", GROUPS)
def test_nodes_and_vex_match_the_reference(group, fast_target):
    check(GROUPS[group], fast_target)
