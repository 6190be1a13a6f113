"""The machine: its profile, its reach, the Program it runs and the firmware that runs it."""
