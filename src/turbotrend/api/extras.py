"""The parts of turbotrend that are installed only on request."""

from collections.abc import Iterator
from contextlib import contextmanager

from turbotrend.core.errors import InputError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Put this around the import of a module that depends on an extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{purpose} needs turbotrend[{extra}]: in a clone, pip install '.[{extra}]'") from error
