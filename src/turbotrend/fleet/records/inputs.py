"""Checks of what a person types for the record: names, notes, times and choices."""

from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from typing import TypeVar

from turbotrend.core.errors import InputError
from turbotrend.core.maintenance import END_OF_DAY
from turbotrend.core.settings import unknown

Word = TypeVar("Word", bound=StrEnum)
When = datetime | date | str

LONGEST_NAME, LONGEST_NOTE = 100, 4000  # characters
AHEAD = timedelta(days=1)  # how far a clock in another zone may be ahead of this one
EARLIEST_DATE = date(1950, 1, 1)
MOST_LOGS = 100_000  # to learn from


def checked_text(value: str | None, what: str, longest: int = LONGEST_NAME, needed: bool = True) -> str:
    """What a person typed, without blanks at its ends."""
    value = (value or "").strip()
    if needed and not value:
        raise InputError(f"{what} is needed")
    if len(value) > longest:
        raise InputError(f"{what} has {len(value):,} characters, and the limit is {longest:,}")
    if any((c < " " and c not in "\t\r\n") or "\ud800" <= c <= "\udfff" for c in value):
        raise InputError(f"{what} holds a character that is not text")
    return value


def signed(by: str, why: str) -> str:
    """Who took something back, when and why."""
    by, why = checked_text(by, "who did it"), checked_text(why, "the reason", LONGEST_NOTE)
    return f"by {by} on {datetime.now():%Y-%m-%d %H:%M}: {why}"


def checked_choice(kind: type[Word], value: str, what: str, *barred: Word) -> Word:
    allowed = [each for each in kind if each not in barred]
    if (word := value.strip().lower().replace("-", "_").replace(" ", "_")) in allowed:
        return kind(word)
    raise InputError(unknown(what, value, [each.value for each in allowed]))


def read_time(when: When, now: datetime) -> datetime | date:
    """Read a time or a date. A time loses its zone, as logs' times do: with an offset, it is turned into UTC."""
    if isinstance(when, str):
        typed = when.strip()
        try:
            when = (date if len(typed) <= len("2026-03-14") else datetime).fromisoformat(typed)
        except ValueError:
            raise InputError(f"{typed[:40]!r} is not a time: write it as 2026-03-14 16:30, or 2026-03-14") from None
    day = when.date() if isinstance(when, datetime) else when
    if not EARLIEST_DATE <= day <= (now + AHEAD).date():
        raise InputError(f"{day} is {'in the future' if day > now.date() else 'too long ago'}: check the date")
    return when.astimezone(UTC).replace(tzinfo=None) if isinstance(when, datetime) and when.tzinfo else when


def start_of(given: datetime | date) -> datetime:
    """A bare date counts from that day's start."""
    return given if isinstance(given, datetime) else datetime.combine(given, time.min)


def read_period(since: When | None, until: When | None) -> tuple[datetime | None, datetime | None]:
    """A period's first and last instants. A bare date counts as that whole day, and may be in the future."""
    first, last = (read_time(each, datetime.max - AHEAD) if each else None for each in (since, until))
    return start_of(first) if first else None, end_of(last) if last else None


def end_of(given: datetime | date) -> datetime:
    """A bare date is kept as that day's end."""
    return given if isinstance(given, datetime) else datetime.combine(given, END_OF_DAY)


def check_learn(learn: int | None) -> None:
    if learn is not None and not 1 <= learn <= MOST_LOGS:
        raise InputError(f"learn must be from 1 to {MOST_LOGS:,} logs, not {learn}")
