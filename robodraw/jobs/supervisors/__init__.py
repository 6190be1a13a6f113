"""What watches a job through the camera, and may step in."""
