"""The process that does the work for Houdini, in vopgen's own Python. `process.py` is its other end."""
