"""Running a graph: geometry in buffers, launches, frames and files."""
