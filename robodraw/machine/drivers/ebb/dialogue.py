"""Commands to an EBB and its replies, in either style. Only one command is ever unanswered."""

import re

from robodraw.machine.drivers.fault import MachineFault
from robodraw.machine.drivers.link import READ_SECONDS, Link

SILENT_SECONDS = 5.0  # no queued command of ours holds an answer back for more than a moment

_DATA_ONLY = {"QG", "QM", "PI"}  # the queries that no OK follows in the default style


class EbbDialogue:
    def __init__(self, link: Link, *, named_replies: bool) -> None:
        self._link = link
        self._named_replies = named_replies  # as a board gives that NextDraw's software has used
        self._unanswered: str | None = None

    def ask(self, command: str) -> str:
        """Send a command, and return the data of its answer."""
        self.send(command)
        return self.answer()

    def ask_if_known(self, command: str) -> str | None:
        """For what a clone's firmware may lack."""
        try:
            return self.ask(command)
        except MachineFault:
            if self._link.broken:
                raise
            return None

    def numbers(self, query: str, count: int) -> list[int]:
        data = self.ask(query)
        if not re.fullmatch(",".join([r"-?\d+"] * count), data):
            raise self._garbled(query, data)
        return [int(field) for field in data.split(",")]

    def status_byte(self) -> int:
        data = self.ask("QG")
        if not re.fullmatch("[0-9A-Fa-f]{1,2}", data):
            raise self._garbled("QG", data)
        return int(data, 16)

    def send(self, command: str) -> None:
        self.answer()
        self._link.write(command + "\r")
        self._unanswered = command

    def answer(self) -> str:
        """Wait for the answer to the last command, if it is still owed. For a move it means queued."""
        command, data, silent = self._unanswered, "", 0.0
        if command is None:
            return ""
        name = command[:2]
        while silent < SILENT_SECONDS:
            began = self._link.now()
            replies = self._link.read()
            # A longer wait means that this computer was busy or asleep, which is not the machine's fault.
            silent += min(self._link.now() - began, 2 * READ_SECONDS)
            for reply in replies:
                if "Err:" in reply:
                    raise self._refusal(command, reply)
                if reply != "OK":
                    data = reply.removeprefix(name).removeprefix(",")
                if (reply == "OK") != (self._named_replies or name in _DATA_ONLY):
                    self._unanswered = None
                    return data
        raise self._link.silence()

    def _refusal(self, command: str, reply: str) -> MachineFault:
        self._unanswered = None
        self._link.drain(0.05)  # in some versions an OK follows
        reason = reply.partition("Err:")[2].strip()
        return MachineFault(f"The machine refused `{command}`: {reason}; check that the profile suits it.")

    def _garbled(self, query: str, data: str) -> MachineFault:
        self._link.drain(0.05)
        return MachineFault(f"The machine answered {data[:40]!a} to `{query}`; try another USB cable.")
