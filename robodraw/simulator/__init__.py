"""Stand-ins for the hardware, behind the serial and camera seams."""
