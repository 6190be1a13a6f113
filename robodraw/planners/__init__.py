"""Planners: each turns one layer of Ink into ordered strokes."""
