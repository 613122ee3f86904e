"""From lowered tasks to kernels: fuse what can be fused, run the passes, and name the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vopgen.codegen.layout import Layout
from vopgen.codegen.names import Names
from vopgen.codegen.signature import Signature
from vopgen.context import Contents
from vopgen.graph import Parameter
from vopgen.lowering import Action, Lowered, Task
from vopgen.passes import optimise
from vopgen.passes.dead_code import remove_dead_code
from vopgen.passes.fuse import obstacle
from vopgen.types import Owner


@dataclass(frozen=True)
class Plan:
    """All that the runtime needs besides the binaries."""

    setup: tuple[Action, ...]
    steps: tuple[Action, ...]
    kernels: dict[str, Signature]
    parameters: dict[str, Parameter]
    contents: dict[str, Contents]


def plan(lowered: Lowered, *, optimised: bool = True) -> tuple[Plan, list[Layout]]:
    names = Names()
    layouts: list[Layout] = []

    def actions(tasks: Sequence[Task], may_repeat: bool) -> tuple[Action, ...]:
        tasks = [replace(task, routines=tuple(map(remove_dead_code, task.routines))) for task in tasks]
        tasks = _fused(tasks) if optimised else tasks
        repeats = optimised and may_repeat and len(tasks) == 1 and _repeatable(tasks[0])
        made = []
        for task in tasks:
            name = names.new(f"{task.action.label[:40]}_kernel") if task.routines else ""
            if task.routines:
                routines = [optimise(routine, enabled=optimised) for routine in task.routines]
                layouts.append(Layout(name, routines, repeatable=repeats))
            made.append(replace(task.action, kernel=name))
        return tuple(made)

    setup, steps = actions(lowered.setup, False), actions(lowered.steps, True)
    kernels = {layout.signature.name: layout.signature for layout in layouts}
    return Plan(setup, steps, kernels, lowered.parameters, lowered.contents), layouts


def _fused(tasks: Sequence[Task]) -> list[Task]:
    fused: list[Task] = []
    for task in tasks:
        if fused and _same_elements(fused[-1].action, task.action) and not obstacle(fused[-1].routines, task.routines):
            last = fused.pop()
            label = f"{last.action.label} + {task.action.label}"
            task = Task(replace(last.action, label=label), last.routines + task.routines)
        fused.append(task)
    return fused


def _same_elements(first: Action, second: Action) -> bool:
    elements = [(action.geometry, action.owner, action.volume) for action in (first, second)]
    follows = (first.kind, second.kind) in (("launch", "launch"), ("emit", "birth"))
    return follows and elements[0] == elements[1] and first.owner is not Owner.NUMBER


def _repeatable(task: Task) -> bool:
    """Whether an element can go through many substeps without waiting for the others."""
    action = task.action
    return action.kind == "launch" and _same_elements(action, action) and not obstacle(task.routines, task.routines)
