"""Houdini VOP networks and VEX as CUDA kernels and vectorised CPU loops.

Houdini's own Python (3.9 and later, perhaps without NumPy) imports this package for the exporter, so everything but
`Error` is imported on first use.
"""

from vopgen.errors import Error

__version__ = "0.1.0"
__all__ = ["Error"]
