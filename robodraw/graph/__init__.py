"""Ink to a graph of centre lines: thinning, key points, components and fitted curves."""
