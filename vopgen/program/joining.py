"""A solver's step as one instruction, which a GPU can then run in one launch."""

from collections.abc import Sequence

from vopgen.program.instructions import Constant, Instruction, Program, Together


def joined(instructions: Sequence[Instruction], outputs: Sequence[int]) -> list[Instruction]:
    """With all that are `Together` as one, which also has whatever lies between them and cannot go before."""
    places = [at for at, each in enumerate(instructions) if isinstance(each.op, Together)]
    if len(places) < 2:
        return list(instructions)
    before, run, after, made = list(instructions[: places[0]]), [], instructions[places[-1] + 1 :], set[int]()
    for each in instructions[places[0] : places[-1] + 1]:
        if isinstance(each.op, Together) or each.op.has_effects or not made.isdisjoint(each.inputs):
            run.append(each)
            made.update(each.outputs)
        else:
            before.append(each)
    used = dict.fromkeys(number for each in run for number in each.inputs if number not in made)
    constants = {each.outputs[0]: each for each in before if isinstance(each.op, Constant) and each.outputs[0] in used}
    given = tuple(number for number in used if number not in constants)
    results = tuple(sorted(made & {*outputs, *(number for each in after for number in each.inputs)}))
    inner = Program(given, (*constants.values(), *run), results)
    nodes = tuple(dict.fromkeys(node for each in run if each.op.does_work for node in each.nodes))
    return [*before, Instruction(Together((inner, inner), True), (run[0].inputs[0], *given), results, nodes), *after]
