"""IR to the generic code and its wrappers."""
