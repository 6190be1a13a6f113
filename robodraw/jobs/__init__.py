"""What people do with a machine. A job is handed an open port and camera, real or simulated."""
