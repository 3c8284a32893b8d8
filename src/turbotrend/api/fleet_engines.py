"""The part of `Fleet` that says how its engines stand, and have stood."""

from dataclasses import replace

from turbotrend.api.fleet_base import FleetBase
from turbotrend.assessment.results import Analysis
from turbotrend.core.results import ResultTable
from turbotrend.expert.states import Outlook
from turbotrend.fleet import audit, comparing, export, views
from turbotrend.fleet.cache import chain
from turbotrend.fleet.records import serials
from turbotrend.fleet.records.inputs import When
from turbotrend.fleet.records.installations import installations
from turbotrend.fleet.results import (
    AuditFile,
    EngineFile,
    Installation,
    SerialNumber,
    Standing,
    Stint,
)
from turbotrend.monitor.traces import Trace


class FleetEngines(FleetBase):
    def ranked(self, aircraft: str | None = None) -> ResultTable[Standing]:
        """Every engine, most in need of attention first."""
        with self._reading() as store:
            return ResultTable(comparing.ranked(store, self.today, aircraft), Standing)

    def engine(self, engine: str) -> EngineFile:
        """All that is known of one engine position, such as "AC07/2"."""
        with self._reading() as store:
            file = views.engine_file(store, engine, self.today)
            return replace(file, engine=comparing.compared(store, [file.engine], self.today)[0])

    def flight(self, engine: str, number: int) -> Trace:
        """Measured against expected. `number` is the flight's place among the engine's, from 0."""
        with self._reading() as store:
            return views.flight_trace(store, *store.engine(engine), number)

    def status(self, aircraft: str | None = None, *, compare: bool = True) -> Analysis:
        """What `analyze` would give, with reviews and events counted in. It reads every engine's whole history.

        To `compare` an engine that is still learning, it reads the whole fleet's list too.
        """
        with self._reading() as store:
            analysis = views.analysis(store, aircraft, self.today, traces=False)
            return (
                replace(analysis, engines=comparing.compared(store, analysis.engines, self.today))
                if compare
                else analysis
            )

    def report(self, aircraft: str | None = None) -> Analysis:
        """As `status`, with each alert's flight traced, for `write_report`."""
        with self._reading() as store:
            analysis = views.analysis(store, aircraft, self.today, traces=True)
            return replace(analysis, engines=comparing.compared(store, analysis.engines, self.today))

    def history(self, serial: str) -> ResultTable[Stint]:
        """An engine's time on each airframe, in order."""
        with self._reading() as store:
            return ResultTable(views.history(store, serial, self.today), Stint)

    def audit(self, serial: str, since: When | None = None, until: When | None = None) -> AuditFile:
        """All that is on record of one engine, for an auditor. A bare date counts as that whole day."""
        with self._reading() as store:
            return audit.audit_file(store, serial, since, until, self.today)

    def serials(self) -> ResultTable[SerialNumber]:
        """Every engine's serial number and where it is, and then the engines that have none on record."""
        with self._reading() as store:
            return ResultTable(serials.serial_numbers(store), SerialNumber)

    def installations(self) -> ResultTable[Installation]:
        """Which engine was at which position, and when."""
        with self._reading() as store:
            return ResultTable(installations(store), Installation)

    def outlook(self, hours: int = 100) -> Outlook:
        """The Markov chain of engine states, and the chance of a fault within `hours` of running."""
        with self._reading() as store:
            return chain.outlook(store, hours)

    def export(self, table: str, engine: str | None = None, *, metric: bool = False) -> str:
        """As CSV, of all or a part: engines, flights, trends, checks, alerts, reviews, events, logs, samples or usage.

        Values are in the units of the logs, or else in `metric` ones, as in the JSON.
        """
        with self._reading() as store:
            return export.export(store, table, engine, self.today, metric)
