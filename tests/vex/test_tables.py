import lark
import pytest

from vopgen.vex import tables


def fed(parser, *terminals):
    """What the parser would take after these."""
    state = parser.parse_interactive(start="program")
    for terminal in terminals:
        state.feed_token(lark.Token(terminal, ""))
    return state.accepts()


def test_the_ready_tables_are_those_of_the_grammar():
    assert tables.ready()["from"]["grammar"] == tables.origin()["grammar"], "run python -m vopgen.vex.tables"


@pytest.mark.parametrize("change", ["grammar", "lark"])
def test_tables_that_are_out_of_date_are_built_anew(change, tmp_path, monkeypatch):
    stale = tables.ready() | {"data": None}
    monkeypatch.setattr(tables, "ready", lambda: stale)
    if change == "lark":
        monkeypatch.setattr(lark, "__version__", "99")
    else:
        edited = tmp_path / "grammar.lark"
        edited.write_text(tables.GRAMMAR.read_text().replace('"do" statement', '"repeat" statement'))
        monkeypatch.setattr(tables, "GRAMMAR", edited)
    parser = tables.parser_with(lark.Transformer())
    assert ("REPEAT" if change == "grammar" else "DO") in fed(parser, "SEMICOLON")
