"""Everywhere that a gate's lines go: its folder, its sink, and the host's logging."""

from collections.abc import Iterable
from pathlib import Path

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.forks import no_fork
from handoff_watchdog.log.courier import Sink, courier_for
from handoff_watchdog.log.record import Record, json_line
from handoff_watchdog.log.senders import SENDERS
from handoff_watchdog.log.writer import LogSettings, LogWriter

_FORWARDERS = {name: courier_for(sender) for name, sender in SENDERS.items()}


class Outlets:
    def __init__(self, folder: Path | None, sink: Sink | None = None) -> None:
        if sink is not None and not callable(sink):
            raise WatchdogUsageError(
                f"sink= takes a function of one line, not a {type(sink).__name__}. To use "
                'structlog or logging, set forward = "structlog" or "logging" under [log].'
            )
        # Built now, since older versions of Pydantic cannot do so safely on several threads.
        with no_fork():
            Record.model_rebuild()
        self._writer = LogWriter(folder) if folder else None
        self._couriers = [] if sink is None else [courier_for(sink)]

    def are_open(self, settings: LogSettings) -> bool:
        """Whether a line would go anywhere."""
        return bool(self._writer or self._couriers or settings.forward)

    def write(self, records: Iterable[Record], settings: LogSettings) -> None:
        """An outlet that fails never changes a verdict."""
        forwarders = [_FORWARDERS[settings.forward]] if settings.forward else []
        for record in records if self.are_open(settings) else ():
            line = json_line(record.as_json())
            if self._writer:
                self._writer.write_line(line, settings)
            for courier in (*self._couriers, *forwarders):
                courier.send(line)
