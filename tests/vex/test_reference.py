from pathlib import Path

from vopgen.vex.reference import by_family, updated
from vopgen.vex.signatures import declarations, overloads


def test_the_table_of_functions_is_current():
    page = (Path(__file__).parents[2] / "docs" / "vex.md").read_text(encoding="utf-8")
    is_current = page == updated(page)
    assert is_current, "run: python -m vopgen.vex.reference docs/vex.md"


def test_every_function_has_a_sentence_and_valid_forms():
    assert all(each.summary for members in by_family().values() for each in members)
    assert all(map(overloads, declarations()))
