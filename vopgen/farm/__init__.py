"""Whole runs: the output folder, checkpoints, clean stops, wedges and MPI. docs/farm.md is the manual."""
