"""The two pen servos of an AxiDraw or a NextDraw, with their makers' ranges, rates and waits."""

from typing import NamedTuple

from robodraw.machine.profile_tables import PenLift

RISING_RATE, FALLING_RATE = 75, 50  # percent of the servo's full speed
CHANNEL_MS = 3  # a pulse is repeated after this long for each channel


class EbbServo(NamedTuple):
    """Heights are in percent, pulses in 1/12 microsecond, and times in ms."""

    pin: int
    channels: int
    lowest: int  # the pulse at 0%
    highest: int
    least_ms: float  # that any move of the servo takes,
    ms_per_percent: float  # and what its distance adds
    sweep_ms: float  # for the pulse to cross its whole range at full speed

    def pulse(self, height: float) -> int:
        return round(self.lowest + (self.highest - self.lowest) * height / 100)

    def rates(self, pen: PenLift) -> tuple[int, int]:
        """How much the pulse changes each time that it repeats, going up and going down."""
        full = (self.highest - self.lowest) * self.channels * CHANNEL_MS / self.sweep_ms
        rising, falling = (max(round(full * rate / 100), 1) for rate in self._percent_rates(pen))
        return rising, falling

    def seconds(self, pen: PenLift, distance: float | None = None) -> tuple[float, float]:
        """The waits for going up and down: a smooth maximum of the servo's own time and the pulse's."""
        distance = distance or abs(pen.up - pen.down)
        own = self.least_ms + self.ms_per_percent * distance
        sweeps = (self.sweep_ms * distance / rate for rate in self._percent_rates(pen))
        rising, falling = (int((own**4 + sweep**4) ** 0.25) / 1000 for sweep in sweeps)
        return max(rising, pen.up_seconds), max(falling, pen.down_seconds)

    def _percent_rates(self, pen: PenLift) -> tuple[float, float]:
        softly = self.sweep_ms * abs(pen.up - pen.down) / (1000 * pen.lowering_seconds or 1e-9)
        return RISING_RATE, min(FALLING_RATE, softly)


STANDARD = EbbServo(1, 8, 9855, 27831, 45, 2.69, 200)
BRUSHLESS = EbbServo(2, 1, 5400, 12600, 20, 1.28, 70)


def ebb_servo(pen: PenLift) -> EbbServo:
    return BRUSHLESS if pen.brushless else STANDARD
