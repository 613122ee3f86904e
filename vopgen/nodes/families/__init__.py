"""One module for each family of node types."""
