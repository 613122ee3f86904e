"""The engine: it cooks any node of a graph at any time, and only what has changed."""

from vopgen.cook import (  # noqa: F401  (which declare the nodes that the engine cooks)
    colliders,
    dop_networks,
    drawn,
    files,
    foreach,
    lettering,
    loops,
    lsystem,
    node_functions,
    objects,
    recipes,
    solver,
    stamping,
    structure,
    testgeometry,
    time,
    velocities,
)
