"""One simulation on many ranks. Each holds a run of a geometry's points, in order, and all of everything else."""
