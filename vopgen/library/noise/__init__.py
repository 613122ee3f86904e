"""Our own noise: Houdini's ranges, feature sizes and parameters, but another pattern. See docs/maths.md.

There are no tables. `lattice` hashes cells; `perlin`, `simplex` and `cellular` make one octave of each kind; `bases`
gives them one interface; and `fractal`, `curl` and `unified` sum octaves.
"""
