"""Phrases that several kinds of import put in their notes."""

from collections.abc import Sequence

TYPED_BY = " typed by "  # in the name of a reading's log, between its time and its author
MOST_NAMED = 5  # readings, events or corrections that one note lists


def logs_were(count: int, noun: str = "log") -> str:
    """Such as "1 log was" or "3 logs were"."""
    return f"1 {noun} was" if count == 1 else f"{count:,} {noun}s were"


def notes_on_new_aircraft(new: Sequence[str], known: Sequence[str]) -> list[str]:
    """A note that names the `new` aircraft. A store that had none before needs no such note."""
    return [f"New to the store: {', '.join(new)}."] if known and new else []
