"""`vopgen build`: a graph as a CMake project, and as compiled kernels that `vopgen run` can load."""
