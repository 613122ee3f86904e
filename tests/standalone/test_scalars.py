"""The host's arithmetic and formatting in C++, against the Python that it mirrors."""

import itertools
import math
import random

import pytest

from tests.standalone.workshop import succeeds
from vopgen.graph.expressions.functions import FUNCTIONS as HSCRIPT
from vopgen.library.formatting import formatted
from vopgen.program.scalars import FUNCTIONS
from vopgen.standalone.abilities import compiled_functions

COMPILED = [name for name in HSCRIPT if f"hscript {name}" in compiled_functions()]

# Each line is a function's name or a format, a tab, and numbers, of which the whole ones begin with i.
HARNESS = r"""
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <sstream>

#include "runtime/journal.h"
#include "runtime/scalars.h"
using namespace vopgen::standalone;

int main() {
    for (string name, rest; std::getline(std::cin, name, '\t') && std::getline(std::cin, rest);) {
        Values given;
        vector<Printed> printed;
        std::istringstream words(rest);
        for (string word; words >> word;) {
            given.emplace_back(std::strtod(word.c_str() + 1, nullptr), word[0] == 'i');
            printed.push_back({word[0] == 'i' ? Printed::WHOLE : Printed::REAL, given.back().number});
            const double number = given.back().number;
            printed.back().whole = std::isnan(number) ? 0 : std::clamp(number, -0x1p31, 0x1p31 - 1);
        }
        if (name[0] == '<') std::puts(formatted(name, printed).c_str());
        else if (const Value result = function_named(name)(given); true) std::printf("%a\n", result.number);
    }
}
"""


@pytest.fixture(scope="module")
def harness(workshop):
    workshop.program("deform")
    (workshop.folder / "harness.cpp").write_text(HARNESS)
    built = workshop.folder / "harness.cpp", workshop.out / "libeffect.a", "-o", workshop.folder / "harness"
    succeeds("c++", "-std=c++17", "-pthread", "-I", workshop.project, *built)

    def results(calls):
        words = [" ".join(f"i{x}" if isinstance(x, int) else f"f{x.hex()}" for x in given) for _, given in calls]
        lines = "".join(f"{name}\t{each}\n" for (name, _), each in zip(calls, words, strict=True))
        return succeeds(workshop.folder / "harness", input=lines).splitlines()

    return results


def assert_same_bits(harness, calls, functions):
    for (name, given), result in zip(calls, harness(calls), strict=True):
        expected, actual = float(functions[name.removeprefix("hscript ")](*given)), float.fromhex(result)
        assert actual.hex() == expected.hex() or not (math.isfinite(actual) or math.isfinite(expected)), (name, given)


def test_every_function_of_programs(harness):
    assert FUNCTIONS.keys() - compiled_functions() == set()
    numbers = [0, 1, -7, 3, 2**31, 0.0, -0.0, 0.1, -2.5, 1 / 3, 7.0000000004, 1e18]
    calls = []
    for name in (FUNCTIONS.keys() & compiled_functions()) - {
        "component",
        "make",
    }:  # which every graph's vectors go through
        for count in 1, 2, 3:
            try:
                FUNCTIONS[name](*[1] * count)
            except TypeError:
                continue
            calls += [(name, given) for given in itertools.product(numbers, repeat=count)]
            break
        else:
            pytest.fail(f"{name} takes no numbers")
    assert_same_bits(harness, calls, FUNCTIONS)


def test_every_numeric_function_of_expressions(harness):
    assert {name for name, (letters, _) in HSCRIPT.items() if set(letters) <= set("ni")} - set(COMPILED) == {
        *("padzero", "fpadzero", "vector3", "vector4", "modblend", "snoise", "turb", "sturb", "translate", "scale")
    }
    chance = random.Random(1)
    kinds = [
        lambda: chance.uniform(-1, 1),
        lambda: chance.uniform(-700, 700),
        lambda: 15.0 * chance.randint(-40, 40),
        lambda: chance.randint(0, 90) / 24 * 180,
        lambda: chance.choice([0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.0, 3.0]),
    ]
    calls = [
        (f"hscript {name}", [(int if letter == "i" else float)(chance.choice(kinds)()) for letter in HSCRIPT[name][0]])
        for name in COMPILED
        for _ in range(150)
    ]
    assert_same_bits(harness, calls, {name: function for name, (_, function) in HSCRIPT.items()})


def test_formats(harness):
    flags, sizes = ["", "-", "+0", " ", "#", "0#"], ["", "7", ".0", "9.3", "*", ".*"]
    values = [0, -12, 255, 0.0, -0.0, 1234567.875, -0.00001, math.inf, -math.nan]
    calls = [
        (f"<%{flag}{size}{letter}>", [-6] * size.count("*") + [value])
        for flag, size, letter, value in itertools.product(flags, sizes, "gGsfeEdxXo", values)
    ]
    calls += [(text, [1]) for text in ("<% of %d %d", "<%5% %%d %ld%", "<% d.% q", "<%.d %-")]
    assert harness(calls) == [formatted(text, *given) for text, given in calls]
