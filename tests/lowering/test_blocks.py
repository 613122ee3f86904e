import numpy as np
import pytest

import vopgen
from tests.harness import export, graph_of, node, run_nodes

N = np.array([0, 1, 2, 5, 3, 0, 7] * 11, np.int32)
X = np.linspace(1, 2, len(N), dtype=np.float32)


def add(a, b):
    return node("add", {"input1": a, "input2": b})


def test_loops_and_conditions_where_lanes_diverge(target):
    nodes = {
        "minus one": node("constant", consttype="int", intdef=-1),
        # The inner loop's begin does not depend on the outer one; only its inside does.
        "outer": node("block_begin_for", {"length_in": "in.n"}),
        "inner": node("block_begin_for", index_in=1, length_in=4),
        "term": node("multiply", {"input1": "outer.index_out", "input2": "inner.index_out"}),
        "row": add("term.product", "inner.row_out"),
        "inner end": node("block_end", {"row_in": "row.sum"}, blockpath="inner"),
        "total": add("inner end.row_out", "outer.total_out"),
        "outer end": node("block_end", {"total_in": "total.sum"}, blockpath="../outer"),
        "while": node("block_begin_if", {"condition_in": "in.n", "left_in": "in.n", "x_in": "in.x"}),
        "left": add("while.left_out", "minus one.Value"),
        "double": add("while.x_out", "while.x_out"),
        "while end": node(
            "block_end_while",
            {"condition_in": "left.sum", "left_in": "left.sum", "x_in": "double.sum"},
            blockpath="while",
        ),
        "until": node("block_begin_for", {"x_in": "in.x"}, length_in=9),
        "more": add("until.x_out", "in.x"),
        "until end": node("block_end_breakif", {"condition_in": "in.n", "x_in": "more.sum"}, blockpath="until"),
        "unless": node("block_begin_if", {"condition_in": "in.n"}, condition="false"),
        "unless end": node("block_end", {"p_in": "in.P"}, blockpath="unless"),
    }
    wires = ["outer end.total_out", "while end.x_out", "until end.x_out", "unless end.p_out"]
    positions = np.column_stack([X, X * 2, X * 3])
    total, doubled, until, unless = run_nodes(nodes, wires, {"n": N, "x": X, "P": positions}, target).values()
    np.testing.assert_array_equal(total, 6 * N * (N - 1) // 2)
    np.testing.assert_array_equal(doubled, X * 2.0**N)
    np.testing.assert_allclose(until, X * np.where(N, 2, 10), rtol=1e-6)
    np.testing.assert_array_equal(unless, positions * (N == 0)[:, None])


def test_writes_happen_only_where_their_block_runs(target):
    nodes = {
        "n": node("bind", parmname="n"),
        "nine": node("constant", floatdef=9),
        "loop": node("block_begin_for", {"length_in": "n.n"}),
        "last": export("last", "loop.index_out"),
        "if": node("block_begin_if", {"condition_in": "loop.index_out"}),
        "mark": export("x", "nine.Value") | {"block": "if"},
        "if end": node("block_end", blockpath="if"),
        "loop end": node("block_end", blockpath="loop"),
    }
    simulation = vopgen.Simulation(graph_of(nodes), target, {"g": {"n": N, "x": X}})
    simulation.step()
    np.testing.assert_array_equal(simulation.geometry["g"]["last"], np.maximum(N - 1, 0))
    np.testing.assert_array_equal(simulation.geometry["g"]["x"], np.where(N > 1, 9, X))


BEGIN, END = node("block_begin"), node("block_end", {"x_in": "a.x_out"}, blockpath="a")


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ({"a": BEGIN}, "no end node names it"),
        ({"b": node("block_end", blockpath="a")}, "unknown begin node 'a'"),
        ({"a": BEGIN, "b": END, "c": END}, "and so does node 'b'"),
        ({"a": BEGIN, "b": END, "c": add("a.x_out", "b.x_out")}, "both the inside and the end"),
        ({"a": BEGIN, "b": END, "c": export("y", "b.y_out")}, "has no output 'y_out'"),
        ({"a": BEGIN | {"block": "a"}, "b": END}, "inside itself"),
        ({"a": node("block_begin_for"), "b": END}, "'length_in' needs a wire"),
        ({"s": node("constant", stringdef="s"), "a": node("block_begin", {"x": "s.Value"}), "b": END}, "end in '_in'"),
    ],
)
def test_mistakes_in_blocks_are_named(nodes, message):
    with pytest.raises(vopgen.Error, match=message):
        vopgen.Simulation(graph_of(nodes), "debug")
