"""What a network sees as it is lowered: its element, its input geometries, time and parameters."""

from vopgen.context.contents import Contents, attribute_slot, default_of
from vopgen.context.element import Context
from vopgen.context.inputs import Input
from vopgen.context.settings import Ramp, Settings

__all__ = ["Contents", "Context", "Input", "Ramp", "Settings", "attribute_slot", "default_of"]
