from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from vopgen.cli._common import printable
from vopgen.errors import Error, Problems
from vopgen.houdini.live import installation


class Action(StrEnum):
    INSTALL = "install"
    PRINT = "print"
    REMOVE = "remove"


def command(
    action: Annotated[Action, typer.Argument(help="What to do with the package file.")] = Action.INSTALL,
    folders: Annotated[
        list[Path] | None,
        typer.Option("--prefs", metavar="DIR", help="A Houdini's preferences folder, in place of all those found."),
    ] = None,
) -> None:
    """Put vopgen on the shelf of each Houdini found, print the package file that does so, or remove it."""
    if action is Action.PRINT:
        print(installation.package_text(), end="")
        return
    found = dict.fromkeys(folders, installation.OLDEST) if folders else installation.preference_folders()
    problems, done = Problems(), 0
    for folder, version in found.items():
        with problems.at():
            if action is Action.INSTALL and version < installation.OLDEST:
                print(printable(f"skipped {folder}: vopgen needs Houdini 19.5 or later"))
            elif file := installation.install(folder) if action is Action.INSTALL else installation.remove(folder):
                print(printable(f"{'wrote' if action is Action.INSTALL else 'removed'} {file}"))
                done += 1
    problems.raise_any()
    if action is Action.REMOVE:
        print("Restart Houdini." if done else "There was nothing to remove.")
    elif done:
        print("Restart Houdini, then add the vopgen shelf with the + at the end of the shelf's tabs.")
    else:
        raise Error(
            "found no preferences folder of Houdini 19.5 or later; start Houdini once, name its folder with --prefs, "
            "or put the output of `vopgen houdini print` in its packages folder"
        )
