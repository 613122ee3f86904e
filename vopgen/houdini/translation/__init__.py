"""The parts of `vopgen.houdini.translate`. Standard library only, Python 3.9 and later."""
