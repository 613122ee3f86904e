"""Houdini's name patterns. Standard library only."""

from fnmatch import fnmatchcase


def matches(name: str, pattern: str) -> bool:
    """Words with wildcards add names, and those after `^` take them away again."""
    found = False
    for word in pattern.split():
        if fnmatchcase(name, word.removeprefix("^")):
            found = not word.startswith("^")
    return found
