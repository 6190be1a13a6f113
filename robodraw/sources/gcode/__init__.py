"""A user's G-code file as a drawing, so that it is checked, timed, sent and resumed like our own jobs.

Only its path and its feeds carry over. The pen's commands and the set-up are written afresh from the profile.
"""

from robodraw.sources.gcode.files import open_gcode, read_gcode

__all__ = ["open_gcode", "read_gcode"]
