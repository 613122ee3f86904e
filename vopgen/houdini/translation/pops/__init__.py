"""A POP network as steps. Each POP becomes a little VEX, and docs/pops.md gives the formulas."""
