"""A plain interpreter of VEX's syntax tree, one element at a time. It shares only the parser with the compiler.

Ints are Python ints, floats `np.float32`, vectors NumPy arrays, arrays `List`s and structs dicts.
"""

import copy
import operator
from collections import ChainMap
from contextlib import suppress

import numpy as np

from vopgen.vex import syntax
from vopgen.vex.parser import parse

PREFIXES = {"i": "int", "f": "float", "v": "vector", "s": "string"}
COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip
ARITHMETIC = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "/": lambda a, b: int(a / b) if b else 0, "%": lambda a, b: a % b if b else 0,  # these two for ints only
}  # fmt: skip


class List(list):
    def __init__(self, item_type, items=()):
        super().__init__(convert(item, item_type) for item in items)
        self.item_type = item_type

    def __deepcopy__(self, memo):
        return List(self.item_type, self)

    def grow(self, length):
        self.extend(convert(None, self.item_type) for _ in range(length - len(self)))


class Jump(Exception):
    def __init__(self, kind, value):
        self.kind, self.value = kind, value


class Place:
    def __init__(self, get, put):
        self.get, self.put = get, put

    def assign(self, value):
        self.put(convert(value, type_of(self.get())))


def cell(value):
    box = [value]
    return Place(lambda: box[0], lambda new: box.__setitem__(0, new))


def type_of(value):
    if isinstance(value, List):
        return value.item_type + "[]"
    return {int: "int", np.float32: "float", np.ndarray: "vector", str: "string", dict: "struct"}[type(value)]


def convert(value, type):
    if type.endswith("[]"):
        return List(type[:-2], value or ())
    if type == "int":
        if isinstance(value, np.float32):
            return 0 if np.isnan(value) else int(np.clip(float(value), -(2**31), 2**31 - 1))
        return ((value or 0) + 2**31) % 2**32 - 2**31
    if type in ("float", "vector"):
        value = 0 if value is None else value
        return np.float32(value) if type == "float" else np.full(3, value, np.float32)
    return value or "" if type == "string" else copy.deepcopy(value)


def operate(symbol, a, b):
    if not isinstance(a, str) and not (isinstance(a, int) and isinstance(b, int)):
        a, b = (np.float32(each) if isinstance(each, int) else each for each in (a, b))
    if symbol in COMPARISONS:
        return int(COMPARISONS[symbol](a, b))
    result = ARITHMETIC[symbol](a, b)
    return convert(result, "int") if isinstance(result, int) else result


def pop(array, at=-1):
    return array.pop(at) if -len(array) <= at < len(array) else convert(None, array.item_type)


def insert(array, at, item):
    array.grow(at)
    array.insert(at, convert(item, array.item_type))


def resize(array, length):
    array.grow(length)
    del array[max(length, 0) :]


FUNCTIONS = {
    "len": len,
    "abs": lambda x: convert(abs(x), type_of(x)),
    "min": min,
    "max": max,
    "set": lambda *parts: np.array(parts, np.float32),
    "array": lambda *items: List(type_of(items[0]), items),
    "itoa": str,
    "append": lambda array, more: array.extend(List(array.item_type, more if isinstance(more, list) else [more])),
    "pop": pop,
    "insert": insert,
    "resize": resize,
    "sort": lambda array: List(array.item_type, sorted(array)),
    "reverse": lambda array: List(array.item_type, array[::-1]),
    "find": lambda array, item: array.index(item) if item in array else -len(array) - 1,
    "sum": lambda array: convert(sum(array), array.item_type),
}


class Interpreter:
    def __init__(self, attributes):
        self.attributes = {name: cell(value) for name, value in attributes.items()}
        self.structs = {}

    def declare(self, node, names, value):
        if node.type.name in self.structs and value is None:
            value = {
                f.name: self.declare(f, {}, f.value and self.value(f.value, {})) for f in self.structs[node.type.name]
            }
        names[node.name] = cell(convert(value, node.type.name + "[]" * node.type.array))
        return names[node.name].get()

    def run(self, node, names):
        match node:
            case syntax.Evaluate():
                self.value(node.expression, names)
            case syntax.Declare():
                self.declare(node, names, node.value and self.value(node.value, names))
            case syntax.CompoundStatement():
                inner = names.new_child() if node.scoped else names
                for statement in node.statements:
                    self.run(statement, inner)
            case syntax.If():
                taken = next((arm.body for arm in node.arms if self.value(arm.condition, names)), node.otherwise)
                self.run(taken, names.new_child())
            case syntax.Loop():
                names = names.new_child()
                self.run(node.start, names)
                going = not node.tests_first or not node.condition or self.value(node.condition, names)
                while going and self.turn(node.body, names):
                    if node.step:
                        self.value(node.step, names)
                    going = not node.condition or self.value(node.condition, names)
            case syntax.Foreach():
                array = self.place(node.array, names)
                for at in range(len(array.get())):
                    inner = names.new_child()
                    if node.index:
                        self.declare(node.index, inner, at)
                    self.declare(node.item, inner, self.item(array, at).get())
                    if not self.turn(node.body, inner):
                        break
            case syntax.Jump():
                raise Jump(node.kind, node.value and self.value(node.value, names))
            case syntax.Function():
                names[f"{node.name}()"] = node, names
            case syntax.Struct():
                self.structs[node.name] = node.fields

    def turn(self, body, names):
        try:
            self.run(body, names.new_child())
        except Jump as jump:
            if jump.kind == "return":
                raise
            return jump.kind == "continue"
        return True

    def item(self, whole, at):
        def get():
            items = whole.get()
            if -len(items) <= at < len(items):
                return items[at]
            return convert(None, getattr(items, "item_type", "float"))

        def put(value):
            items = copy.deepcopy(whole.get())
            if isinstance(items, List):
                items.grow(at + 1)
            if -len(items) <= at < len(items):
                items[at] = value
            whole.put(items)

        return Place(get, put)

    def place(self, node, names):
        match node:
            case syntax.Name():
                return names[node.name]
            case syntax.Binding():
                type = PREFIXES[node.prefix[:1] or "f"] + node.prefix[1:]
                return self.attributes.setdefault(node.name, cell(convert(None, type)))
            case syntax.Index():
                return self.item(self.place(node.base, names), convert(self.value(node.index, names), "int"))
            case syntax.Member():
                whole = self.place(node.base, names)
                if isinstance(whole.get(), dict):
                    return Place(lambda: whole.get()[node.name], lambda new: whole.put({**whole.get(), node.name: new}))
                return self.item(whole, "xyz".index(node.name))
        return cell(self.value(node, names))

    def value(self, node, names):
        match node:
            case syntax.Literal():
                return np.float32(node.value) if isinstance(node.value, float) else node.value
            case syntax.Braces():
                return [self.value(item, names) for item in node.items]
            case syntax.Unary():
                operand = self.value(node.operand, names)
                return int(not operand) if node.operator == "!" else convert(-operand, type_of(operand))
            case syntax.Binary(operator="&&"):
                return int(bool(self.value(node.left, names) and self.value(node.right, names)))
            case syntax.Binary(operator="||"):
                return int(bool(self.value(node.left, names) or self.value(node.right, names)))
            case syntax.Binary():
                return operate(node.operator, self.value(node.left, names), self.value(node.right, names))
            case syntax.Ternary():
                return self.value(node.then if self.value(node.condition, names) else node.otherwise, names)
            case syntax.Assign():
                target = self.place(node.target, names)
                old, new = target.get(), self.value(node.value, names)
                new = convert(operate(node.operator, old, new) if node.operator else new, type_of(old))
                target.put(new)
                return old if node.gives_old else new
            case syntax.Cast():
                return convert(self.value(node.arguments[0], names), node.type.name)
            case syntax.Slice():
                array = self.value(node.base, names)
                bounds = (bound and self.value(bound, names) for bound in (node.start, node.end, node.step))
                return List(array.item_type, array[slice(*bounds)])
            case syntax.Call():
                return self.call(node, names)
        return self.place(node, names).get()

    def call(self, node, names):
        if f"{node.name}()" not in names:
            if node.name in ("append", "pop", "insert", "resize"):
                target = self.place(node.arguments[0], names)
                rest = [self.value(argument, names) for argument in node.arguments[1:]]
                target.put(array := copy.deepcopy(target.get()))
                return FUNCTIONS[node.name](array, *rest)
            return FUNCTIONS[node.name](*(self.value(argument, names) for argument in node.arguments))
        function, outer = names[f"{node.name}()"]
        places = {p.name: self.place(a, names) for p, a in zip(function.parameters, node.arguments, strict=True)}
        try:
            self.run(function.body, outer.new_child(places))
        except Jump as jump:
            return convert(jump.value, function.returns.name + "[]" * function.returns.array)
        return convert(None, function.returns.name + "[]" * function.returns.array)


def interpret(code, elements):
    """The attributes of each element after running the code on it."""
    program = parse(code)
    assert not program.problems
    results = []
    for attributes in elements:
        interpreter = Interpreter(attributes)
        with np.errstate(all="ignore"), suppress(Jump):
            interpreter.run(syntax.CompoundStatement(program.place, program.statements), ChainMap())
        results.append({name: place.get() for name, place in interpreter.attributes.items()})
    return results
