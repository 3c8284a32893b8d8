"""Where an alert stands after its reviews. Reviews are only ever added, and the state follows from them alone.

To confirm or to dismiss is a decision. The last decision that has not been taken back counts.

| Review      | With no decision | Over a confirmation                     | Over a dismissal                        |
|-------------|------------------|-----------------------------------------|-----------------------------------------|
| Acknowledge | Acknowledged     | No change                               | No change                               |
| Confirm     | Confirmed        | Confirmed, with the new cause           | Confirmed                               |
| Dismiss     | Dismissed        | Dismissed                               | Dismissed, as the alert now stands      |
| Reopen      | Reopened         | The confirmation before, else reopened  | The confirmation before, else reopened  |

A dismissal is never brought back, so that to reopen an alert can't close it.
"""

from collections.abc import Sequence

from turbotrend.assessment.sentences import cause_in_words
from turbotrend.core.findings import Alert, Confirmation
from turbotrend.core.profile import Profile
from turbotrend.fleet.db.tables import PROGRAM, ReviewState, StoredReview


def deciding_review(reviews: Sequence[StoredReview]) -> StoredReview | None:
    """The review that counts, of an alert's in the order made. Its author, time and cause are those of the state."""
    confirmations: list[StoredReview] = []
    dismissal = None
    for review in reviews:
        match review.verdict:
            case ReviewState.CONFIRMED:
                confirmations.append(review)
                dismissal = None
            case ReviewState.DISMISSED:
                dismissal = review
            case ReviewState.REOPENED if dismissal:
                dismissal = None
            case ReviewState.REOPENED if confirmations:
                confirmations.pop()
    if dismissal:
        return dismissal
    if confirmations:
        return confirmations[-1]
    return reviews[-1] if reviews else None


def verdict_of(reviews: Sequence[StoredReview]) -> ReviewState:
    return review.verdict if (review := deciding_review(reviews)) else ReviewState.OPEN


def confirmation_in(reviews: Sequence[StoredReview]) -> Confirmation | None:
    review = deciding_review(reviews)
    return Confirmation(review.cause, review.by, review.time) if review and review.cause else None


def needs_a_look(reviews: Sequence[StoredReview]) -> bool:
    """Whether an alert awaits a review.

    One that came back by itself does, even if it was once confirmed: nobody has seen what it has grown to.
    """
    if verdict_of(reviews) in (ReviewState.OPEN, ReviewState.REOPENED):
        return True
    return (reviews[-1].verdict, reviews[-1].by) == (ReviewState.REOPENED, PROGRAM)


def in_words(review: StoredReview | None, alert: Alert, profile: Profile) -> str:
    """As in "Confirmed by the night shift on 2026-03-14: a bleed leak"."""
    if review is None:
        return "Not reviewed"
    found = f": {cause_in_words(review.cause, alert, profile)}" if review.cause else ""
    return f"{review.verdict.capitalize()} by {review.by} on {review.time:%Y-%m-%d}{found}"
