"""Seeing the sheet: frames, calibration, and ink in the paper's coordinates."""
