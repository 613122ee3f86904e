"""A graph's steps to actions for the runtime and routines for the code generator."""

from vopgen.lowering.actions import Action, Task
from vopgen.lowering.checking import check_nodes
from vopgen.lowering.steps import Lowered, lower

__all__ = ["Action", "Lowered", "Task", "check_nodes", "lower"]
