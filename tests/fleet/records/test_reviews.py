"""Every sequence of up to four reviews, and each action after it, against what each action promises."""

from itertools import product

import pytest

from turbotrend.fleet.db.tables import PROGRAM, ReviewState, StoredReview
from turbotrend.fleet.records.reviews import deciding_review, needs_a_look, verdict_of

ACKNOWLEDGE, CONFIRM, DISMISS, REOPEN = ACTIONS = [state for state in ReviewState if state is not ReviewState.OPEN]


def review(verdict, by="me"):
    return StoredReview(alert=1, verdict=verdict, by=by)


@pytest.fixture(scope="module")
def histories():
    sequences = (actions for length in range(5) for actions in product(ACTIONS, repeat=length))
    return [[review(action, str(number)) for number, action in enumerate(actions)] for actions in sequences]


def test_a_decision_counts_at_once(histories):
    for past, action in product(histories, (CONFIRM, DISMISS)):
        new = review(action)
        assert deciding_review([*past, new]) is new and not needs_a_look([*past, new])


def test_an_acknowledgement_leaves_a_decision_and_its_author_alone(histories):
    for past in histories:
        new = review(ACKNOWLEDGE)
        assert deciding_review([*past, new]) is (
            deciding_review(past) if verdict_of(past) in (CONFIRM, DISMISS) else new
        )
        assert not needs_a_look([*past, new])


def test_to_reopen_brings_back_the_confirmation_before_and_never_a_dismissal(histories):
    for past, action in product(histories, (CONFIRM, DISMISS)):
        undone = [*past, review(action), review(REOPEN)]
        assert verdict_of(undone) in (CONFIRM, REOPEN) and deciding_review(undone) is not undone[-2]
        if verdict_of(past) is CONFIRM:
            assert deciding_review(undone) is deciding_review(past)
        elif verdict_of(past) is not DISMISS:
            assert deciding_review(undone) is undone[-1]


def test_an_alert_that_comes_back_by_itself_needs_another_look(histories):
    assert all(needs_a_look([*past, review(DISMISS), review(REOPEN, PROGRAM)]) for past in histories)
