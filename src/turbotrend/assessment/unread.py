"""What an engine's verdict must say of the columns that were not read in its last log."""

from turbotrend.core.channels import Role, Signal
from turbotrend.core.profile import Profile
from turbotrend.core.wording import listed, some_of
from turbotrend.monitor.view import MonitorView

_NAMED = 2  # columns in a headline


def header_question(position: int, monitor: MonitorView, profile: Profile) -> str | None:
    """If a signal has gone from the engine's logs, and a column that is not understood may be it."""
    header = monitor.header
    if not header or not header.unread:
        return None
    own = (s for s in monitor.signals if s.engine in (position, None) and s.channel in profile.channels)
    gone = [s for s in own if _is_needed(s, profile) and header.could_be(s)]
    if not gone:
        return None
    labels = listed([profile.channels[signal.channel].label for signal in gone])
    columns = list(dict.fromkeys(repr(column.header) for signal in gone for column in header.could_be(signal)))
    return (
        f"Its logs had {labels}, and no column of the last is understood as that. Has the header changed? "
        f"Say what {some_of(columns, _NAMED)} {'is' if len(columns) == 1 else 'are'}."
    )


def unread_in_brief(position: int, monitor: MonitorView) -> str | None:
    """If any look like the engine's. One that is marked for an engine which the log lacks may be anyone's."""
    if not monitor.header or not monitor.header.unread:
        return None
    siblings = {signal.engine for signal in monitor.header.signals} - {position, None}
    columns = [c.header for c in monitor.header.unread if c.looks_like_an_engines and c.engine not in siblings]
    return f"Not read, and so not checked: {some_of(list(map(repr, columns)), _NAMED)}." if columns else None


def _is_needed(signal: Signal, profile: Profile) -> bool:
    return profile.channels[signal.channel].role in (Role.POWER, Role.RESPONSE, Role.AMBIENT, Role.FLAG)
