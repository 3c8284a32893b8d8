"""The headers that turbotrend itself writes over a signal's column."""

from turbotrend.core.channels import Signal


def header_of(signal: Signal, unit: str = "") -> str:
    """Such as "E1 tgt (degC)", or "oat" for a signal of the aircraft with no unit given."""
    name = f"E{signal.engine} {signal.channel}" if signal.engine else signal.channel
    return f"{name} ({unit})" if unit else name
