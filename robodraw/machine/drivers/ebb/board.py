"""What an EBB can be asked and told, whatever its version: its counters, supply, button, motors and servo."""

import re

from robodraw.core.errors import RobodrawError
from robodraw.machine.drivers.contact import Contact
from robodraw.machine.drivers.ebb.dialogue import EbbDialogue
from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.link import Link
from robodraw.machine.ebb_servo import ebb_servo
from robodraw.machine.profile import PenLift

Steps = tuple[int, int]  # of the two motors

OLDEST = (2, 5, 0)
QUEUE_DEPTH = 3  # commands that wait, from 3.0; more would ride out a busier computer, but delay a stop
LEAST_SUPPLY = 250  # of QC's 1023, which is about 7.5 V; the makers' own limit
SUPPLY_LOST = 135  # about 4 V; a dip below it sets a flag, from 3.0
SETTLING_SECONDS = 120.0  # that other software's queued moves may take to end
# Left in a variable that is zero after a restart, and that the makers' software overwrites with at most 121.
_OUR_MARK = "177"
# The levels of the enable and microstep pins while both motors hold in sixteenth steps.
_HOLDING_PINS = {"E,0": "0", "C,1": "0", "E,2": "1", "E,1": "1", "A,6": "1"}
_BUSY, _BUTTON, _POWER_LOST, _TRIPPED = 0x0F, 0x20, 0x40, 0x80  # bits of QG


class Board(EbbDialogue):
    def __init__(self, link: Link, contact: Contact) -> None:
        super().__init__(link, named_replies=any(line.startswith("V,") for line in contact.heard))
        self.version = tuple(map(int, re.findall(r"\d+", contact.identity.version)))
        if self.version < OLDEST:
            raise RobodrawError(
                f"The machine runs {contact.identity}, and robodraw needs 2.5.0 or later;"
                " update it with its maker's firmware updater."
            )
        # These are latched, as reading them clears them on the board.
        self.button = self.switch_tripped = self._power_lost = False
        self._servo_settings: list[str] = []

    @property
    def command_seconds(self) -> float:
        """The shortest moves that this version can be sent with no gaps between them."""
        return 0.002 if self.version >= (3,) else 0.004 if self.version >= (2, 7) else 0.007

    def round_trip(self) -> float:
        began = self._link.now()
        self.steps()
        return self._link.now() - began

    def prepare(self) -> None:
        if self.version >= (3,):
            self.ask(f"CU,4,{QUEUE_DEPTH}")
            self.ask_if_known(f"CU,60,{SUPPLY_LOST}")
            self.ask_if_known("CU,51,0")  # homing that was cut off leaves its switch armed
            self.ask_if_known("SL,0,12")  # NextDraw's software must home again, as the origin may change

    def steps(self) -> Steps:
        first, second = self.numbers("QS", 2)
        return first, second

    def is_busy(self) -> bool:
        """Also reads the button, and whether the supply has dipped."""
        if self.version < (2, 6, 2):
            self.button |= self.numbers("QB", 1) == [1]
            return any(self.numbers("QM", 4))
        status = self.status_byte()
        self.button |= bool(status & _BUTTON)
        if self.version >= (3,):  # in 2.x these bits are pins
            self._power_lost |= bool(status & _POWER_LOST)
            self.switch_tripped |= bool(status & _TRIPPED)
        return bool(status & _BUSY)

    def settle(self) -> None:
        """Return when all that is queued has ended."""
        deadline = self._link.now() + SETTLING_SECONDS
        while self.is_busy():
            if self._link.now() > deadline:
                raise MachineFault("The machine does not come to rest; switch it off.", position_kept=False)
            self._link.gather(0.005)

    def had_supply(self) -> bool:
        """Whether the motors have power, and no dip has been noted since the last call."""
        lost, self._power_lost = self._power_lost, False
        return self.numbers("QC", 2)[1] >= LEAST_SUPPLY and not lost

    def kept_position(self) -> bool:
        """Whether the motors have held, and the counters counted, ever since `hold_motors`."""
        if self._power_lost or self.ask_if_known("QL") not in (_OUR_MARK, None):
            return False
        levels = {pin: self.ask_if_known(f"PI,{pin}") for pin in _HOLDING_PINS}
        return any(self.steps()) if None in levels.values() else levels == _HOLDING_PINS

    def hold_motors(self) -> None:
        """This zeroes the counters in most versions."""
        self.power_motors(True, True)
        self.ask_if_known(f"SL,{_OUR_MARK}")

    def release_motors(self) -> None:
        self.ask_if_known("SL,0")
        self.power_motors(False, False)
        self._power_lost = False

    def prepare_homing(self) -> None:
        """Make B1 an input, high for the switch, and keep a move from powering a motor that is free."""
        for command in "PO,B,1,1", "PD,B,1,1", "CU,52,2", "CU,50,0":
            self.ask(command)
        self.stop_at_switch(False)
        self.button = False

    def power_motors(self, first: bool, second: bool) -> None:
        """This zeroes the counters."""
        self.ask(f"EM,{first:d},{second:d}")
        self.settle()

    def on_switch(self) -> bool:
        """Also true where there is no switch, as it opens when it is pressed."""
        return self.ask("PI,B,1") == "1"

    def stop_at_switch(self, armed: bool) -> None:
        """Once the switch has tripped, the board drops every move until it is disarmed."""
        self.ask(f"CU,51,{2 * armed}")
        self.switch_tripped = False

    def forget_servo(self) -> None:
        self._servo_settings = []

    def set_servo(self, pen: PenLift) -> bool:
        """Before any pen move, since a board starts with heights of its own. Returns whether they are new."""
        servo = ebb_servo(pen)
        rising, falling = servo.rates(pen)
        values = {
            8: servo.channels,
            4: servo.pulse(pen.up),
            5: servo.pulse(pen.down),
            11: rising,
            12: falling,
        }
        settings = [f"SC,{key},{value}" for key, value in values.items()]
        if settings == self._servo_settings:
            return False
        self.forget_servo()
        for setting in settings:
            self.ask(setting)
        self._servo_settings = settings
        return True
