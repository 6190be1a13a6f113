"""Guided measurements of a machine: its axes, pen, paper and camera."""
