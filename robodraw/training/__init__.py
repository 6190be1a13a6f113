"""Stroke data, the training loop and its metrics."""
