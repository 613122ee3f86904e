"""Reads .hip, .hipnc and .hiplc files, with no Houdini. Nothing in a scene is ever run as Python."""

from vopgen.houdini.hip.scene import SavedScene

__all__ = ["SavedScene"]
