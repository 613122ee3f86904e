"""Houdini as a front end: saved scenes and live nodes become one description, and that becomes a graph.

Houdini's own Python (3.9 and later, perhaps without NumPy) imports this package, so this file imports nothing.
"""
