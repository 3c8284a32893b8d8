import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.core.knowledge import Rule, Term
from turbotrend.expert.diagnosis.rules import conclude, degree, membership
from turbotrend.expert.diagnosis.symptoms import Symptom

BEFORE = {"compressor": 0.5, "bleed_leak": 0.4, "unknown": 0.1}


def symptom(shift, sd=0.02):
    return Symptom(shift, sd, 1, 1)


def rule(then, certainty):
    return Rule(when={"tgt": "up"}, then=then, certainty=certainty)


@pytest.mark.parametrize(
    ("shift", "degrees"),
    [
        (0.05, {"steady": 1}),
        (0.175, {"steady": 0.5, "up": 0.5, "changed": 0.5}),
        (1.0, {"up": 1, "far_up": 0.5, "changed": 1}),
        (-2.0, {"down": 1, "far_down": 1, "changed": 1}),
    ],
)
def test_terms(shift, degrees):
    found = {term: membership(term, symptom(shift), largest=1) for term in Term}
    assert found == pytest.approx(dict.fromkeys(Term, 0) | degrees)


def test_a_noisy_channel_is_neither_moved_nor_steady():
    assert not any(membership(term, symptom(0.5, sd=0.5), largest=1) for term in Term)


def test_a_rule_holds_as_far_as_its_weakest_term_and_needs_its_channels():
    both = Rule(when={"tgt": "up", "p3": "far_down"}, engines="one", say="So.")
    assert degree(both, {"tgt": symptom(1), "p3": symptom(-1)}, shared=0) == 0.5
    assert degree(both, {"tgt": symptom(1), "p3": symptom(-1)}, shared=0.75) == 0.25
    assert degree(both, {"tgt": symptom(1)}, shared=0) == 0


def test_certainty_closes_its_share_of_the_gap():
    assert conclude(BEFORE, [(rule("bleed_leak", 0.5), 1)])["bleed_leak"] == pytest.approx(0.7)
    assert conclude(BEFORE, [(rule("compressor", -0.8), 0.5)]) == pytest.approx(
        {"compressor": 0.3, "bleed_leak": 0.4, "unknown": 0.3}
    )


@given(st.lists(st.tuples(st.sampled_from([*BEFORE, "new"]), st.floats(-1, 1), st.floats(0, 1)), max_size=5))
def test_the_order_of_rules_does_not_matter(claims):
    held = [(rule(then, certainty), extent) for then, certainty, extent in claims]
    after = conclude(BEFORE, held)
    assert after == pytest.approx(conclude(BEFORE, held[::-1]))
    assert sum(after.values()) == pytest.approx(1)
