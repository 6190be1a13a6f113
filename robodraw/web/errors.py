"""The failures of a request that have a status of their own."""

from robodraw.core.errors import RobodrawError


class Missing(RobodrawError):
    """What was asked for is not there, or no longer."""


class Conflict(RobodrawError):
    """The page asked on the strength of a state that has passed."""


class TooLarge(RobodrawError):
    pass
