"""Constants of the normal distribution, and rounding to significant figures."""

MAD_TO_SIGMA = 1.4826  # σ over the median absolute deviation
SIGMAS_OF_90_PERCENT = 1.645  # 90 % of a normal distribution lies within this many σ of its mean


def to_figures(value: float, figures: int) -> float:
    """Round to this many significant figures."""
    return float(f"{value:.{figures}g}")
