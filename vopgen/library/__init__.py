"""Maths, noise, transforms and sampling, written once as functions that build IR. Nodes and VEX both call them."""
