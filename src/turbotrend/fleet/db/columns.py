"""What a signal is called in the store: in a file of samples, a reading's cells and a correction."""

from functools import cache

from turbotrend.core.channels import Signal


@cache
def column_of(signal: Signal) -> str:
    """Such as "tgt 1", or "oat"."""
    return signal.channel if signal.engine is None else f"{signal.channel} {signal.engine}"


@cache
def signal_of(column: str) -> Signal:
    channel, _, engine = column.partition(" ")
    return Signal(channel, int(engine) if engine else None)
