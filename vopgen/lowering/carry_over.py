"""One kernel serves every substep, so it must suit whatever attributes the substep before may have left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vopgen.context.contents import AttributeKey, Contents
from vopgen.errors import Error
from vopgen.graph import Step
from vopgen.types import Type

Attributes = dict[AttributeKey, Type]


@dataclass(frozen=True)
class CarryOver:
    """By geometry, the attributes that a substep may begin with, and those that a copy takes away in the first."""

    possible: Mapping[str, Attributes] = field(default_factory=dict)
    lost: Mapping[str, set[AttributeKey]] = field(default_factory=dict)

    @staticmethod
    def between(began: Mapping[str, Attributes], ended: Mapping[str, Contents], steps: Sequence[Step]) -> "CarryOver":
        possible = {name: began[name] | known.attributes for name, known in ended.items()}
        for copy in [step for step in steps if step.kind == "copy"] * len(ended):
            possible[copy.geometry] = possible[copy.source or ""] | possible[copy.geometry]
        return CarryOver(possible, {name: began[name].keys() - known.attributes for name, known in ended.items()})

    def apply(self, contents: Mapping[str, Contents]) -> None:
        for name, possible in self.possible.items():
            known = contents[name]
            known.later = possible
            known.attributes = {key: type for key, type in known.attributes.items() if key not in self.lost[name]}


def check_copy(copy: Step, before: Contents, ended: Contents) -> None:
    """The steps before a copy meet what it leaves on the next substep."""
    if not before.is_read:
        return
    if before.volumes != ended.volumes:
        raise Error(f"{copy.source!r} has other volumes than earlier steps found in {copy.geometry!r}")
    left = ended.later | ended.attributes
    for key, type in (before.later | before.attributes).items():
        if left.get(key, type) is not type:
            raise Error(
                f"leaves the attribute {key[1]!r} of {copy.geometry!r} of type {left[key]}, "
                f"but earlier steps take it for {type}"
            )
