"""vopgen inside Houdini: the exporter, the SOP that runs a network, and the self-check. See docs/houdini.md.

All of this runs in Houdini's own Python (3.9 and later) with the standard library alone, except `worker/`, which
runs in vopgen's. This file imports nothing, since `hou` exists only on Houdini's side.
"""
