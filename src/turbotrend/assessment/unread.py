"""What an engine's verdict must say of the columns that were not read in its last log."""

from typing import NamedTuple

from turbotrend.core.channels import Role, Signal
from turbotrend.core.profile import Profile
from turbotrend.core.wording import listed, some_of
from turbotrend.monitor.view import MonitorView

MOST_NAMED = 3  # columns in a sentence


class Unread(NamedTuple):
    in_brief: str  # for the headline
    in_full: str
    was_watched: bool  # so that the engine can't be called normal


def unread_of(position: int, monitor: MonitorView, profile: Profile) -> Unread | None:
    """None if all that may be this engine's was read.

    If a signal has gone while some column is not understood, the header has probably changed, and the user is asked.
    """
    header = monitor.header
    if not header or not header.unread:
        return None
    signals = (signal for signal in monitor.signals if signal.engine in (position, None))
    if gone := [signal for signal in signals if _is_needed(signal, profile) and header.could_be(signal)]:
        labels = listed([profile.channels[signal.channel].label for signal in gone])
        columns = list(dict.fromkeys(repr(column.header) for signal in gone for column in header.could_be(signal)))
        watched = (Signal("ng", position), *(monitor.baseline.maps.sensors.signals if monitor.baseline else ()))
        named = some_of(columns, MOST_NAMED)
        return Unread(
            f"No column of its last log is understood as {labels}: has the header changed?",
            f"Earlier logs had {labels}. Say what {named} {'is' if len(columns) == 1 else 'are'}.",
            any(signal in watched for signal in gone),
        )
    # A column that is marked for an engine which the log lacks may be anyone's.
    siblings = {signal.engine for signal in header.signals} - {position, None}
    columns = [
        repr(column.header)
        for column in header.unread
        if column.looks_like_an_engines and column.engine not in siblings
    ]
    if not columns:
        return None
    in_brief = "Not every column that may be this engine's was read."
    return Unread(in_brief, f"{some_of(columns, MOST_NAMED)}: not read.", was_watched=False)


def _is_needed(signal: Signal, profile: Profile) -> bool:
    channel = profile.channels.get(signal.channel)
    return channel is not None and channel.role in (Role.POWER, Role.RESPONSE, Role.AMBIENT, Role.FLAG)
