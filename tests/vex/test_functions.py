"""Array, string and component functions, against Python's lists and strings and the examples in SideFX's reference."""

# ruff: noqa: E501  (one case a line)

import numpy as np

from tests.vex.running import check_cases, ragged

ROWS = [[3, 1, 2, 1], [], [5], [9, 8, 7, 6, 5, 1, 0, 4, 1]]
WORDS = ["  piece_12 b7 ", "", "-4.5e1x", "Grüße", "123"]


def for_each(values, cases):
    return {code: (lambda at, f=f: f(values[at])) if callable(f) else f for code, f in cases.items()}


def places(row, value=1):
    return [at for at, item in enumerate(row) if item == value]


def test_arrays_that_are_read(fast_target):
    cases = {
        "i: len(i[]@a) + arraylength(@a)": lambda r: 2 * len(r),
        "i: getcomp(@a, -2)": lambda r: r[-2] if len(r) > 1 else 0,
        "i[]: array(isvalidindex(@a, 1), isvalidindex(@a, -1))": lambda r: [len(r) > 1, len(r) > 0],
        "i: find(@a, 1)": lambda r: [*places(r), -len(r) - 1][0],
        "i: find(@a, 1, 2, 6)": lambda r: [*(at for at in places(r) if 2 <= at < 6), -len(r) - 1][0],
        "i[]: find(@a, 1)": places,
        "i[]: sort(@a)": sorted,
        "i: max(findsorted(sort(@a), 5), -1)": lambda r: sorted(r).index(5) if 5 in r else -1,
        "i[]: int b[] = @a; resize(b, 5, 7); b": lambda r: [*r, 7, 7, 7, 7, 7][:5],
        "f[]: float f[] = @a; resample_linear(f, 3)": lambda r: np.interp(
            [0, 0.5, 1], np.linspace(0, 1, len(r) or 1), r or [0]
        ).tolist(),
        's[]: array(makevalidvarname("foo:bar"), makevalidvarname("123"), makevalidvarname("foo:?bar", ":"))': [
            "foo_bar",
            "_123",
            "foo:_bar",
        ],
        "i[]: argsort(@a)": lambda r: np.argsort(r, kind="stable").tolist(),
        's[]: sort(array("b", itoa(len(@a)), "a", "B"))': lambda r: [str(len(r)), "B", "a", "b"],
        "f[]: sort(array(2.5, len(@a), -1))": lambda r: sorted([2.5, len(r), -1]),
        "i[]: reorder(@a, {-1, 0, 20})": lambda r: [r[-1], r[0], 0] if r else [0] * 3,
        "i[]: reverse(@a)": lambda r: r[::-1],
        "i[]: slice(@a, 1, -1)": lambda r: r[1:-1],
        "i[]: slice(@a, 0, 0, 1, 1, 1, -2)": lambda r: r[:1:-2],
        "i[]: slice(@a, 0, 3, 0)": [],
        "i[]: array(sum(@a), min(@a), max(@a))": lambda r: [sum(r), min(r, default=0), max(r, default=0)],
        "f: float f[] = @a; avg(f)": lambda r: float(np.float32(np.mean(r or [0]))),
        "i[]: array(@a == {5}, @a != reverse(@a))": lambda r: [r == [5], r != r[::-1]],
        "f[]: serialize(array(set(1, 2, len(@a)), {4, 5, 6}))": lambda r: [1, 2, len(r), 4, 5, 6],
        "u[]: float f[] = @a; unserialize(f)": lambda r: [r[at : at + 2] for at in range(0, len(r) - 1, 2)],
    }
    check_cases(for_each(ROWS, cases), {"a": ragged(ROWS)}, fast_target)


def test_arrays_that_are_changed(fast_target):
    cases = {
        "append(b, 7); push(b, b)": lambda r: [*r, 7] * 2,
        "resize(b, 3)": lambda r: [*r, 0, 0, 0][:3],
        "setcomp(b, 7, 1)": lambda r: [[*r, 0][0], 7, *r[2:]],
        "insert(b, -1, 7)": lambda r: [*r[:-1], 7, *r[-1:]],
        "insert(b, 2, {7, 8})": lambda r: [*[*r, 0, 0][:2], 7, 8, *r[2:]],
        "int last = pop(b); insert(b, 0, last)": lambda r: [[0, *r][-1], *r[:-1]],
        "int second = removeindex(b, 1); push(b, second)": lambda r: [*r[:1], *r[2:], [*r, 0, 0][1]],
        "int had = removevalue(b, 1); push(b, had)": lambda r: [
            *(item for at, item in enumerate(r) if [at] != places(r)[:1]),
            1 in r,
        ],
    }
    cases = {f"i[]: int b[] = i[]@a; {code}; b": expected for code, expected in cases.items()}
    check_cases(for_each(ROWS, cases), {"a": ragged(ROWS)}, fast_target)


def test_strings(fast_target):
    cases = {
        "i: len(s@w) + strlen(@w)": lambda s: 2 * len(s),
        's: string s = concat("<", @w); append(s, ">"); insert(s, 1, "_"); s': lambda s: f"<_{s}>",
        "s[]: split(@w)": str.split,
        's[]: split(@w + "_a,b", "_,", 1)': lambda s: f"{s}_a,b".split("_", 1) if s else ["a", "b"],
        's: join(split(@w), "/")': lambda s: "/".join(s.split()),
        's: sprintf("%03d|%-4s|%.2f|%g", len(@w), @w, 2.5, {1, 2, 0.5})': lambda s: f"{len(s):03}|{s:4}|2.50|{{1,2,0.5}}",
        "s: itoa(-len(@w))": lambda s: str(-len(s)),
        "f: atof(@w)": dict(zip(WORDS, [0, 0, -45, 0, 123], strict=True)).get,
        'i: atoi(@w[:4])': dict(zip(WORDS, [0, 0, -4, 0, 123], strict=True)).get,
        "i: opdigits(@w)": dict(zip(WORDS, [7, 0, 1, 0, 123], strict=True)).get,
        "s: slice(@w, 1, -1) + getcomp(@w, 0) + reverse(@w)": lambda s: s[1:-1] + s[:1] + s[::-1],
        "s: reorder(@w, {-1, 0})": lambda s: s[-1:] + s[:1],
        'i: find(@w, "e")': lambda s: s.index("e") if "e" in s else -len(s) - 1,
        'i[]: find(@w, "e")': lambda s: places(s, "e"),
        's: replace(@w, "e", "EE")': lambda s: s.replace("e", "EE"),
        's[]: array(strip(@w), lstrip(@w), rstrip(@w, "x "))': lambda s: [s.strip(), s.lstrip(), s.rstrip("x ")],
        "s[]: array(toupper(@w), tolower(@w))": lambda s: [s.upper(), s.lower()],
        's: titlecase("a tale of two cities: the well-known eBook")': "A Tale of Two Cities: The Well-Known eBook",
        'i[]: array(startswith(@w, "-"), endswith(@w, "e"))': lambda s: [s.startswith("-"), s.endswith("e")],
        "i[]: array(isalpha(@w), isdigit(@w))": lambda s: [s.isalpha(), s.isdigit()],
        'i: match("*e* ^G*", @w)': lambda s: "e" in s and s[0] != "G",
        's[]: string a, b; splitpath("/x/y/" + @w, a, b); array(a, b)': lambda s: ["/x/y", s],
        "i: ord(@w[2:])": lambda s: ord(s[2]) if s else -1,
        "s: chr(945 + len(@w))": lambda s: chr(945 + len(s)),
    }  # fmt: skip
    check_cases(for_each(WORDS, cases), {"w": np.array(WORDS, object)}, fast_target)


def test_components(fast_target):
    cases = {
        "p: set(@P.z, 2, 1, 0)": [3, 2, 1, 0],
        "p: set(@P)": [1, 2, 3, 0],
        "u: set(@P)": [1, 2],
        "2: set(@P.y)": [[2, 2], [2, 2]],
        "2: set(@P.xy, @P.yz)": [[1, 2], [2, 3]],
        "3: set(1, 2, 3, 4, 5, 6, 7, 8, @P.x)": [[1, 2, 3], [4, 5, 6], [7, 8, 1]],
        "p: float f[] = array(@P.y, 5); set(f)": [2, 5, 5, 5],
        "f[]: set(@P)": [1, 2, 3],
        "v[]: matrix3 m = @P.y; set(m)": [[2, 0, 0], [0, 2, 0], [0, 0, 2]],
        "f: getcomp(@P, @ptnum)": [1, 2, 3, 0].__getitem__,
        "f: matrix2 m = {1, 2, 3, 4}; getcomp(m, @ptnum / 2, @ptnum % 2)": lambda n: n + 1,
        "v: vector a = @P; setcomp(a, 9, @ptnum); a": lambda n: [9 if c == n else c + 1 for c in range(3)],
        "2: matrix2 m = 0; setcomp(m, @P.z, 0, 1); m": [[0, 3], [0, 0]],
        "v: swizzle(@P, 2, 0, @ptnum)": lambda n: [3, 1, min(n + 1, 3)],
        "f[]: float a, b, c; assign(a, b, c, @P); array(c, b, a, len(@P))": [3, 2, 1, 3],
    }
    check_cases(cases, {"P": np.tile(np.float32([1, 2, 3]), (4, 1))}, fast_target)
