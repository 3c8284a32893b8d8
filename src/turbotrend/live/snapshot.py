"""What `watch` stores beside its monitor: how far the stream has come, and what has yet to be told."""

from dataclasses import dataclass, field

from turbotrend.core.findings import Alert
from turbotrend.core.results import BaseResult
from turbotrend.core.saving import Codec, Format, Json
from turbotrend.live.decoder import StreamHeader
from turbotrend.live.follower import Place
from turbotrend.live.history import WatchedFlight, WatchedFlights
from turbotrend.live.order import HeldRow, Jump, Order, ResentFlight
from turbotrend.monitor.formats import NAMES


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
        """For one that has escalated."""
        return f"{self.engine} is now at {self.alert.status}. {self.alert.summary}"


@dataclass
class Snapshot:
    """The first line of the state's file. The second is the monitor, and the journal follows."""

    model: str  # its fingerprint
    place: Place = field(default_factory=Place)
    pending: dict[str, list[LiveAlert]] = field(default_factory=dict)  # by outlet
    escalated: dict[str, list[LiveAlert]] = field(default_factory=dict)  # the same, of rises in status
    finished: bool = False  # the source came to its end
    host_session: bool = False  # a broker keeps its rows under the host's name alone, as for release 0.1.0

    def untold(self, outlet: str) -> int:
        return len(self.pending.get(outlet, [])) + len(self.escalated.get(outlet, []))

    def tell_to(self, outlets: list[str]) -> None:
        """From now on. Any other outlet is kept for as long as something waits for it."""
        names = dict.fromkeys([*outlets, *filter(self.untold, self.pending)])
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
            Snapshot: "model place untold=pending escalated finished host_session",
            LiveAlert: "id engine alert",
            Place: "order columns flights statuses next_look_s",
            Order: "first last dated ended namesakes usual_step held behind differences history furthest next_mark "
            "lengths opening resuming echo=resent shift -marked -last_known -duplicates -jumps",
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
