"""Lets Houdini import vopgen without seeing the packages installed beside it, which suit another Python."""

import importlib.util
import sys
from pathlib import Path

_spec = importlib.util.spec_from_file_location("vopgen", Path(__file__).resolve().parents[4] / "__init__.py")
assert _spec and _spec.loader
sys.modules["vopgen"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["vopgen"])
