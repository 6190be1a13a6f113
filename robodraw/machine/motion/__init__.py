"""A job as moves: the Program, its curves and its velocities."""
