"""When a trend began and how steep it is: the least-squares ramp or step, allowing for the noise's memory."""

from turbotrend.core.compiled import inline_piece, piece
from turbotrend.detect.scoring import HISTORY, MAX_ORDER, OUTLIER, Record, slot

STEP_PENALTY = 4.0  # a step must explain this much more than a ramp, in σ², to be believed
LASTING_SHARE = 0.3  # a trend that has fallen below this share of its height is over, and no later onset lies in it
LEAST_HEIGHT = 0.15  # σ; a lower trend can't mislead a later fit
HEIGHT_SPAN = 30  # samples
FAR_END = 0.9  # of the history: an onset that is older than this may really lie before it
BORNE_OUT = 0.2  # of an outlier: the sample before it must be off by this share, on the same side
REFIT_AFTER = 1 / 32  # of the episode's age; a large trend alarms at every other row, too often to fit each time


@piece
def note_alarm(tracker: Record) -> None:
    """Bring `tracker.onset` and `tracker.slope` up to date for an alarm at the newest sample."""
    since = max(min(tracker.count - max(tracker.alarm_count, tracker.healthy), HISTORY), 1)
    total = 0.0
    for back in range(since):
        total += tracker.changes[slot(tracker.count - 1 - back)]
    mean = total / since
    ended = abs(tracker.height) > LEAST_HEIGHT and mean / tracker.height < LASTING_SHARE
    if ended:
        tracker.episode_count, tracker.height = tracker.alarm_count, 0.0
    tracker.height += (mean - tracker.height) * since / (since + HEIGHT_SPAN)
    if (
        ended
        or mean * tracker.slope <= 0
        or tracker.row - tracker.fitted_row > REFIT_AFTER * (tracker.row - tracker.onset)
    ):
        _fit(tracker, since < HISTORY)
    tracker.alarm_count = tracker.count


@piece
def _fit(tracker: Record, alarmed_lately: bool) -> None:
    """Try each recent sample as the onset, newest first, and keep the ramp or step that explains most.

    For a whitened shape w and the changes x, `match` is Σ x w, and `size` is Σ w² less the part that the healthy level
    takes. The shape then explains match² / size, at a slope of match / size.
    """
    # After whitening, a ramp of slope 1 is `jump + gain * rows`, and a step of 1 is 1 and then `gain`.
    gain, jump = 1.0, 0.0
    for lag in range(min(tracker.order, MAX_ORDER)):
        gain -= tracker.lag_weights[lag]
        jump += (lag + 1) * tracker.lag_weights[lag]
    gain, jump = max(gain, 1e-6), max(jump, 0.0)

    searchable = tracker.count - max(tracker.episode_count, tracker.healthy)
    length = min(searchable, HISTORY)
    fitted_samples = tracker.healthy + length  # the healthy level is uncertain too, so it is fitted with the trend
    level = 0.0
    for back in range(length):
        level += _change(tracker, back)
    level /= fitted_samples

    earlier_onset, best = tracker.onset, -1.0
    onset, slope = tracker.row, 0.0
    total = total_by_age = ages = squared_ages = 0.0
    share = 1 / fitted_samples
    for back in range(length):
        change = _change(tracker, back) - level
        row = tracker.rows[slot(tracker.count - 1 - back)]
        age, count = float(tracker.row - row), back + 1
        total, total_by_age = total + change, total_by_age + change * age
        ages, squared_ages = ages + age, squared_ages + age * age
        # An onset at the far end of the history is better known from the earlier alarms, which saw further back.
        is_cut_off = count == HISTORY and searchable > HISTORY
        if is_cut_off and alarmed_lately and earlier_onset < row and tracker.row - onset > FAR_END * age:
            row, best = earlier_onset, -1.0
        top = jump + gain * (tracker.row - row + 1)
        match = top * total - gain * total_by_age
        size = (
            count * top**2 - 2 * top * gain * ages + gain**2 * squared_ages - (count * top - gain * ages) ** 2 * share
        )
        step_match = gain * total + (1 - gain) * change
        step_size = 1 + gain**2 * back - (1 + gain * back) ** 2 * share
        if match**2 > best * size or step_match**2 > (best + STEP_PENALTY) * step_size:
            best = max(match**2 / size, step_match**2 / step_size - STEP_PENALTY)
            onset, slope = row, match / size
    tracker.onset, tracker.slope = onset, slope
    tracker.fitted_row = tracker.row


@inline_piece
def _change(tracker: Record, back: int) -> float:
    """The newest sample can't yet be told from a spike, so alone it counts for no more than an outlier."""
    change: float = tracker.changes[slot(tracker.count - 1 - back)]
    if back == 0 and tracker.suspect:
        before = tracker.changes[slot(tracker.count - 2)]
        if tracker.suspect * before <= BORNE_OUT * change**2:
            limit: float = OUTLIER + abs(before)
            return min(max(change, -limit), limit)
    return change
