"""Random VEX programs whose control flow differs from element to element. Every one of them ends."""

import random


class Writer:
    """Only statements and loop tests have side effects, so the order within an expression never matters."""

    def __init__(self, seed, arrays):
        self.random = random.Random(seed)
        self.arrays = arrays
        self.count = 0
        self.functions = []

    def pick(self, *choices):
        choice = self.random.choice([choice for choice in choices if choice])
        return choice() if callable(choice) else choice

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def variable(self, scope, type):
        return self.random.choice([name for name, own in scope if own == type])

    def expression(self, scope, type, depth=2):
        def of(type):
            return self.expression(scope, type, depth - 1)

        def variable(type=type):
            return self.variable(scope, type)

        if depth <= 0 and type != "int[]":
            constant = {"int": str(self.random.randint(-3, 9)), "float": f"{self.random.uniform(-2, 2):.2f}"}.get(type)
            return self.pick(variable, variable, constant and f"({constant})", type == "int" and "i@ptnum")
        if type == "int":
            return self.pick(
                lambda: f"({of('int')} {self.pick(*'+-*/%&|^')} {of('int')})",
                lambda: f"({of('int')} {self.pick(*'+-')} {of('int')})",
                lambda: f"({self.test(scope, depth - 1)} ? {of('int')} : {of('int')})",
                lambda: f"int({of('float')})",
                lambda: self.test(scope, depth - 1),
                self.arrays and (lambda: f"{variable('int[]')}[{of('int')} % 9 - 3]"),
                self.arrays and (lambda: f"{self.pick('len', 'sum')}({of('int[]')})"),
                self.arrays and (lambda: f"int(find({variable('int[]')}, {of('int')}))"),
            )
        if type == "float":
            return self.pick(
                lambda: f"({of('float')} {self.pick(*'+-*')} {of(self.pick('float', 'int'))})",
                lambda: f"({self.test(scope, depth - 1)} ? {of('float')} : {of('float')})",
                lambda: f"{variable('vector')}.{self.pick(*'xyz')}",
                lambda: f"{variable('vector')}[{of('int')} % 3]",
            )
        if type == "vector":
            return self.pick(
                lambda: f"set({of('float')}, {of('float')}, {of('int')})",
                lambda: f"({of('vector')} {self.pick(*'+-*')} {of(self.pick('vector', 'float'))})",
            )
        return self.pick(
            variable,
            depth > 0 and (lambda: f"array({of('int')}, {of('int')}, {of('int')})"),
            lambda: f"{self.pick('sort', 'reverse')}({variable()})",
            lambda: f"{variable()}[{self.pick('1:', ':-1', '::2', '-2::-1', ':i@ptnum % 4')}]",
            depth > 0 and (lambda: f"({self.test(scope, 0)} ? {variable()} : {variable()})"),
        )

    def test(self, scope, depth=1):
        def of(type):
            return self.expression(scope, type, depth)

        return self.pick(
            lambda: f"((i@ptnum + {of('int')}) % {self.random.randint(2, 5)} {self.pick('==', '!=')} 0)",
            lambda: f"({of('int')} {self.pick('<', '>=', '==')} {of('int')})",
            lambda: f"({of('float')} {self.pick('<=', '>')} {of('float')})",
            depth > 0 and (lambda: f"({self.test(scope, 0)} {self.pick('&&', '||')} !{self.test(scope, 0)})"),
        )

    def block(self, scope, depth, in_loop, returns):
        scope = list(scope)
        count = self.random.randint(1, 3)
        return "{\n" + "".join(self.statement(scope, depth - 1, in_loop, returns) + "\n" for _ in range(count)) + "}"

    def statement(self, scope, depth, in_loop, returns):
        type = self.pick("int", "int", "float", "vector", self.arrays and "int[]")
        name = self.name()

        def of(type):
            return self.expression(scope, type)

        def block(in_loop=in_loop, scope=scope):
            return self.block(scope, depth, in_loop, returns)

        def declare():
            text = f"{type} {name} = {of(type)};"
            scope.append((name, type))
            return text

        def jump():
            leave = f"return {of(returns) if returns else ''}"
            return f"if ({self.test(scope)}) {self.pick(leave, *['break', 'continue'] * 2 * in_loop)};"

        def call():
            function, gives, takes = self.random.choice(self.functions)
            call = f"{function}({', '.join(self.variable(scope, each) for each in takes)})"
            return f"{self.variable(scope, gives)} = {call};" if gives else f"{call};"

        def change_array():
            array, index = self.variable(scope, "int[]"), f"{of('int')} % 9 - 3"
            return self.pick(
                f"append({array}, {of('int')});",
                f"if (len({array}) < 20) append({array}, {of('int[]')});",
                f"{array}[{index}] {self.pick('=', '+=')} {of('int')};",
                f"insert({array}, {index}, {of('int')});",
                f"resize({array}, {index});",
                f"i@a += pop({array}, {index});",
            )

        def loop():
            turns = f"(i@ptnum + {self.random.randint(0, 3)}) % 4"
            return self.pick(
                lambda: f"for (int {name} = 0; {name} < {turns}; {name}++) {{ i@b += {name}; {block(True)} }}",
                lambda: f"{{ int {name}; for (; {name} < 3; ++{name}) {block(True)} i@b += {name}; }}",
                lambda: f"{{ int {name} = {turns}; while ({name}-- > 0) {block(True)} i@a += {name}; }}",
                lambda: f"{{ int {name} = 0; do {block(True)} while (++{name} < {turns}); i@b ^= {name}; }}",
                self.arrays
                and (
                    lambda: (
                        f"foreach (int {name}i; int {name}; {self.variable(scope, 'int[]')}) "
                        f"{{ if ({name}i > 4) break; {block(True, [*scope, (name, 'int')])} }}"
                    )
                ),
            )

        simple = [
            declare,
            jump,
            lambda: f"{self.variable(scope, type)} = {of(type)};",
            lambda: f"{self.variable(scope, 'int')} {self.pick('+=', '^=', '-=')} {of('int')};",
            lambda: f"{self.variable(scope, 'vector')}[{of('int')} % 3] += {of('float')};",
            self.functions and call,
            *[self.arrays and change_array] * 2,
        ]
        nested = [
            lambda: f"if ({self.test(scope)}) {block()}",
            lambda: f"if ({self.test(scope)}) {block()} else if ({self.test(scope)}) {block()} else {block()}",
            loop,
            loop,
        ]
        return self.pick(*simple, *nested * depth)

    def program(self):
        scope = [("i@a", "int"), ("i@b", "int"), ("f@x", "float"), ("v@u", "vector")]
        scope += [("i[]@list", "int[]")] * self.arrays
        lines = ["struct Pair { int n = 2; float f; }", "Pair pair;"]
        scope += [("pair.n", "int"), ("pair.f", "float")]
        for _ in range(2):
            name, types = self.name(), ["int", "float", "vector"] + ["int[]"] * self.arrays
            gives, takes = self.random.choice([None, *types]), self.random.sample(types, 2)
            own = [(self.name(), type) for type in takes]
            body = self.block(scope + own * 3, 2, False, gives)
            end = f"return {self.expression(scope + own, gives)};" if gives else ""
            lines.append(
                f"function {gives or 'void'} {name}({'; '.join(f'{t} {n}' for n, t in own)}) {{ {body} {end} }}"
            )
            self.functions.append((name, gives, takes))
        lines += [self.statement(scope, 2, False, None) for _ in range(5)]
        return "\n".join(
            [*lines, "i@a += pair.n; f@x += pair.f; i@b += 1; v@u += 1;", "append(i[]@list, 7);" * self.arrays]
        )


def program(seed, arrays):
    return Writer(seed, arrays).program()
