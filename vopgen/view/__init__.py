"""Pictures, animations and pages of geometry, and diagrams of graphs. docs/viewing.md is the manual."""
