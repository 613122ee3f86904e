"""The quick yes against jsonschema's verdict."""

import copy
import json
import random

import pytest
from jsonschema import Draft202012Validator

from tests.harness import GALLERY, SMALL_EXAMPLES, only_first
from vopgen.graph.conforming import surely_fits
from vopgen.resources import SCHEMAS

SCHEMA = json.loads((SCHEMAS / "graph.schema.json").read_text())
VALUES = [None, True, False, 0, 1, 1.0, -1, 0.5, 10**12, float("nan"), float("inf"), "", "a", "float", (1, 2, 3)]
VALUES += [[], [1], [1, 2, 3], [1] * 20, ["a"], [[]], {}, {"a": 1}, {"parameter": "a"}]


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from containers(each)


def verdicts(document, schema):
    return surely_fits(document, schema), Draft202012Validator(schema).is_valid(document)


@pytest.mark.parametrize("path", only_first(SMALL_EXAMPLES + GALLERY, len(SMALL_EXAMPLES)), ids=lambda path: path.stem)
def test_damaged_graphs(path):
    graph, chance, seen = json.loads(path.read_text()), random.Random(path.stem), set()
    assert verdicts(graph, SCHEMA) == (True, True)
    for _ in range(150):
        damaged = copy.deepcopy(graph)
        holder = chance.choice(list(containers(damaged)))
        key = chance.choice([*holder, "extra"] if isinstance(holder, dict) else range(len(holder)))
        holder[key] = chance.choice(VALUES)
        if chance.random() < 0.2:
            del holder[key]
        seen.add(verdicts(damaged, SCHEMA))
    assert {(True, True), (False, False)} <= seen and (True, False) not in seen


def test_each_part_of_the_schema_and_each_field():
    for part in containers(SCHEMA):
        if isinstance(part, dict) and isinstance(part.get("properties"), dict):
            for rules in (part, *part["properties"].values()):
                schema = {"$defs": SCHEMA["$defs"], **rules}
                for value in (*VALUES, *({name: "a"} for name in part["properties"])):
                    assert verdicts(value, schema) != (True, False), (value, rules)


@pytest.mark.parametrize("schema", [{"pattern": "b"}, {"if": {"pattern": "a"}, "then": False}])
def test_a_keyword_that_it_does_not_know_gets_no_yes(schema):
    assert verdicts("a", schema) == (False, False)
