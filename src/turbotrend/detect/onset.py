"""When a trend began and how steep it is: the least-squares ramp or step, allowing for the noise's memory."""

from turbotrend.core.pieces import inline_piece, piece
from turbotrend.detect.scoring import HISTORY, MAX_ORDER, OUTLIER, Record, slot

STEP_PENALTY = 4.0  # a step must explain this much more than a ramp, in σ², to be believed
STILL_THERE = 0.3  # the share of its height that a trend must have kept, for the next alarm to be of the same episode
REFIT_AFTER = 1 / 32  # of the episode's age; a large trend alarms at every other row, too often to fit each time


@piece
def note_alarm(stream: Record) -> None:
    """Bring `stream.onset` and `stream.slope` up to date for an alarm at the newest reading."""
    since = max(min(stream.count - max(stream.alarm_count, stream.healthy), HISTORY), 1)
    total = 0.0
    for back in range(since):
        total += stream.changes[slot(stream.count - 1 - back)]
    continues = total / since * stream.height > STILL_THERE * stream.height**2
    if not continues:
        stream.episode_count = stream.count - since
    if not continues or stream.row - stream.fitted_row > REFIT_AFTER * (stream.row - stream.onset):
        _fit(stream)
    stream.alarm_count = stream.count


@piece
def _fit(stream: Record) -> None:
    # After whitening, a ramp of slope 1 is `jump + gain * rows`, and a step of 1 is 1 and then `gain`.
    gain, jump = 1.0, 0.0
    for lag in range(min(stream.order, MAX_ORDER)):
        gain -= stream.lag_weights[lag]
        jump += (lag + 1) * stream.lag_weights[lag]
    gain, jump = max(gain, 1e-6), max(jump, 0.0)

    length = min(stream.count - stream.episode_count, HISTORY)
    everything = stream.healthy + length  # the healthy level is uncertain too, so it is fitted with the trend
    level = 0.0
    for back in range(length):
        level += _change(stream, back) / everything

    earlier_onset, best = stream.onset, -1.0
    total = total_by_age = ages = squared_ages = 0.0
    for back in range(length):
        change = _change(stream, back) - level
        row = stream.rows[slot(stream.count - 1 - back)]
        age, count = float(stream.row - row), back + 1
        total, total_by_age = total + change, total_by_age + change * age
        ages, squared_ages = ages + age, squared_ages + age * age
        step_sum = 1 + gain * back
        as_step = (gain * total + (1 - gain) * change) ** 2 / (1 + gain**2 * back - step_sum**2 / everything)
        outlasts_history = count == HISTORY < stream.count - stream.episode_count and earlier_onset < row
        if outlasts_history:  # so an onset about this old is better known from the earlier alarms
            row = earlier_onset
        top = jump + gain * (stream.row - row + 1)
        match = top * total - gain * total_by_age
        size = count * top**2 - 2 * top * gain * ages + gain**2 * squared_ages
        size -= (count * top - gain * ages) ** 2 / everything
        as_ramp = match**2 / size
        if max(as_ramp, as_step - STEP_PENALTY) > best or (outlasts_history and stream.row - stream.onset > 0.9 * age):
            best = max(as_ramp, as_step - STEP_PENALTY)
            stream.onset, stream.slope = row, match / size
            stream.height = top * match / size if as_ramp == best else total / count + level
    stream.fitted_row = stream.row


@inline_piece
def _change(stream: Record, back: int) -> float:
    """The newest reading can't yet be told from a spike, so alone it counts for no more than an outlier."""
    change: float = stream.changes[slot(stream.count - 1 - back)]
    if back == 0 and stream.suspect and stream.suspect * stream.changes[slot(stream.count - 2)] <= 0.2 * change**2:
        limit = OUTLIER + abs(stream.changes[slot(stream.count - 2)])
        return min(max(change, -limit), limit)
    return change
