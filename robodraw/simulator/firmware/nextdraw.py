"""A NextDraw's EBB: a home switch at X0 on pin B1, a stop at Y0, and a motor that can turn freely."""

from robodraw.simulator.firmware.ebb import SimulatedEbb, TimedCommand

SWITCH_PIN = 1
SWITCH_TRIPPED = 0x80  # in QG
PHASE_STEPS = 64  # a motor that is powered again jumps to the nearest place with its old phase


class SimulatedNextDraw(SimulatedEbb):
    def _lose_power(self) -> None:
        super()._lose_power()
        self._second_powered, self._moves_power_both = False, True
        self._mask = self._target = 0  # of the pins that stop all motion
        self._stopped = False
        self._slipped = 0.0  # steps that motor 2 was turned while it was free

    def _query(self, name: str, numbers: list[int], fields: list[str]) -> str:
        answer = super()._query(name, numbers, fields)
        if name == "PI" and fields == ["B", str(SWITCH_PIN)]:
            return answer[:-1] + str(int(self.true_position[0] <= 0))
        return f"{int(answer, 16) | SWITCH_TRIPPED * self._stopped:02X}" if name == "QG" else answer

    def _configure(self, key: int, value: int) -> None:
        super()._configure(key, value)
        if key == 50:
            self._moves_power_both = bool(value)
        elif key == 51:
            self._mask, self._stopped = value, self._stopped and bool(value)
        elif key == 52:
            self._target = value

    def _enable(self, first: int, second: int) -> None:
        super()._enable(first, second)
        self._second_powered, self._stopped = bool(second), False

    def _begin(self, timed: TimedCommand) -> tuple[float, float]:
        dx, dy = super()._begin(timed)
        self._second_powered |= self._moves_power_both and any(timed.steps)
        x, y, steps_per_mm = self.body.x, self.body.y, self.profile.motion.steps_per_mm
        belt = dx + dy  # of motor 1
        share = 1.0
        if self._stopped:
            share = 0.0
        elif self._mask & self._target & 1 << SWITCH_PIN:
            # How far along the move the switch is: straight on, or diagonally and then along the stop.
            ahead, way = (x, -dx) if self._second_powered else (x + min(x, y), -belt)
            if 0 < way >= ahead:
                share, self._stopped = max(ahead, 0.0) / way, True
        if share < 1:
            first, second = (round(count * share) for count in timed.steps)
            self._queue.waiting[0] = TimedCommand(timed.seconds * share, (first, second))
        if self._second_powered:
            jump = -((self._slipped + PHASE_STEPS / 2) % PHASE_STEPS - PHASE_STEPS / 2) / steps_per_mm / 2
            self._slipped = 0.0
            return dx * share + jump, dy * share - jump
        dy = max(belt * share / 2, -y) if belt else 0.0
        dx = belt * share - dy
        self._slipped += (dx - dy) * steps_per_mm
        return dx, dy
