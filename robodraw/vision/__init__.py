"""Pixels to Ink: picture files, photographed paper and camera frames."""
