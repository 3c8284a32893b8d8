"""A corrected built-in profile reaches the stores that rest on it."""

import shutil

import pytest

from turbotrend.api.fleet import Fleet
from turbotrend.fleet.cache import updating
from turbotrend.ingest import profiles

LIMIT = '[limits.ng]\nchannel = "ng"\nabove = 70\n'


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Opens a store in a release whose turboshaft profile has these lines too."""
    monkeypatch.setattr(profiles, "BUILT_IN", shutil.copytree(profiles.BUILT_IN, tmp_path / "profiles"))
    path = profiles.BUILT_IN / "turboshaft.toml"
    released = path.read_text()

    def opened(fleet, lines):
        path.write_text(released + lines)
        monkeypatch.setattr(updating, "_analysis_checksum", lambda: lines)
        return Fleet(fleet.folder)

    return opened


def test_a_new_limit_raises_alerts_and_taking_it_out_again_closes_none(empty, days, upgrade):
    empty.add(days[0][0])
    with upgrade(empty, LIMIT) as fleet:
        raised = fleet.cases()
        assert {case.alert.kind for case in raised} == {"exceedance"}
        assert fleet.upgrade_notes[0] == fleet.notes()[0]
        assert "corrects the built-in profile turboshaft, in limits.ng." in fleet.notes()[0].text
    with upgrade(empty, LIMIT + "# a comment") as fleet:
        assert fleet.upgrade_notes == []
    with upgrade(empty, "") as fleet:
        assert [(case.id, case.alert) for case in fleet.cases()] == [(case.id, case.alert) for case in raised]


def test_it_reaches_a_profile_that_extends_it_and_the_users_own_values_stay(empty, tmp_path, upgrade):
    (own := tmp_path / "own.toml").write_text('extends = "turboshaft"\nstale_days = 30\n')
    empty.set_profile(own)
    own.unlink()
    with upgrade(empty, "stale_days = 5\nfalse_alert_hours = 2000\n") as fleet:
        assert (
            fleet.profile_of("AC01").name,
            fleet.profile_of("AC01").stale_days,
            fleet.profile_of("AC01").false_alert_hours,
        ) == ("own", 30, 2000)


def test_it_leaves_alone_a_profile_that_only_shares_its_name(empty, upgrade):
    empty.set_profile(profiles.load_profile("turboshaft").model_copy(update={"stale_days": 7}))
    with upgrade(empty, LIMIT) as fleet:
        assert (fleet.profile_of("AC01").stale_days, fleet.profile_of("AC01").limits, fleet.notes()) == (7, {}, [])


def test_a_correction_that_does_not_fit_is_told_of_once_and_the_store_still_opens(empty, days, upgrade):
    empty.add(days[0][0])
    with upgrade(empty, '[limits.x]\nchannel = "x"\nabove = 1\n') as fleet:
        fleet.rebuild()
        (note,) = fleet.notes()
        assert ("stays as it was" in note.text, fleet.profile_of("AC01").limits) == (True, {})
