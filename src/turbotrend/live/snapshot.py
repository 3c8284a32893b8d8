"""What `watch` stores beside its monitor: how far the stream has come, and the alerts that wait for an outlet."""

from dataclasses import dataclass, field

from turbotrend.core.findings import Alert
from turbotrend.core.results import BaseResult
from turbotrend.core.saving import Codec, Format, Json
from turbotrend.live.decoder import StreamHeader
from turbotrend.live.follower import StreamProgress
from turbotrend.live.history import WatchedFlight, WatchedFlights
from turbotrend.live.order import HeldRow, Jump, ResentFlight, StreamOrder
from turbotrend.monitor.formats import NAMES

OUT = "out"  # the outlet that every watch has: standard output, or the caller of `turbotrend.watch`


@dataclass(frozen=True)
class LiveAlert(BaseResult):
    id: str  # the same whenever, and wherever, this alert is raised
    engine: str  # such as "AC07/2"
    alert: Alert  # as it stood at that moment

    @classmethod
    def of(cls, aircraft: str, alert: Alert) -> "LiveAlert":
        engine = f"{aircraft}/{alert.engine}"
        name = f"{engine}/{alert.raised.log}/{alert.raised.seconds:.10g}/{alert.kind}/{alert.channels[0]}"
        return cls(name, engine, alert)

    @property
    def news(self) -> str:
        """What to say when it has escalated."""
        return f"{self.engine} is now at {self.alert.status}. {self.alert.summary}"


@dataclass
class Snapshot:
    """The first line of the state's file. The second is the monitor, and the journal follows."""

    model: str  # its fingerprint
    progress: StreamProgress = field(default_factory=StreamProgress)
    pending: dict[str, list[LiveAlert]] = field(default_factory=dict)  # by outlet
    escalated: dict[str, list[LiveAlert]] = field(default_factory=dict)  # by outlet: the alerts whose status has risen
    finished: bool = False  # the source came to its end
    host_session: bool = False  # a broker keeps its rows under the host's name alone, as for release 0.1.0

    def undelivered(self, outlet: str) -> int:
        """How many alerts and escalations wait for an outlet."""
        return len(self.pending.get(outlet, [])) + len(self.escalated.get(outlet, []))

    def set_outlets(self, outlets: list[str]) -> None:
        """Queue alerts for these outlets from now on. Any other is kept for as long as something waits for it."""
        names = dict.fromkeys([*outlets, *filter(self.undelivered, self.pending)])
        self.pending = {name: self.pending.get(name, []) for name in names}
        self.escalated = {name: self.escalated.get(name, []) for name in names}


def _to_version_2(snapshot: Json) -> Json:
    """Version 1 held one row at most, and had one session on a broker for each host."""
    order = snapshot["place"]["order"]
    order["held"] = [order["held"]] if order["held"] else []
    return snapshot | {"host_session": True}


FORMAT = Format(
    "turbotrend watch state",
    Codec(
        Snapshot,
        NAMES
        | {
            Snapshot: "model place=progress untold=pending escalated finished host_session",
            LiveAlert: "id engine alert",
            StreamProgress: "order columns flights statuses next_look_s",
            StreamOrder: "first last dated ended namesakes=began_same_minute usual_step held behind differences "
            "history furthest next_mark lengths opening resuming echo=resent shift -marked "
            "-last_known -duplicates -jumps",
            WatchedFlights: "flights -nearby",
            WatchedFlight: "first last mark_times marks",
            HeldRow: "time values dated",
            Jump: "before after dated",
            ResentFlight: "first now last",
            StreamHeader: "text signals sources unread",
        },
    ),
    migrations=[_to_version_2],
)
