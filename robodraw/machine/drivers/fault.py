"""What a controller raises when the machine, or the link to it, fails."""

from robodraw.core.errors import RobodrawError


class MachineFault(RobodrawError):
    def __init__(self, message: str, *, position_kept: bool = True) -> None:
        super().__init__(message)
        self.position_kept = position_kept  # False once steps may be lost: home, or ask the user
        self.pen_lifted = False  # set by the stop that follows


class LinkLost(MachineFault):
    """The machine could not be stopped, and runs on through what it was sent."""
