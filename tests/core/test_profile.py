import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turbotrend.core.channels import Role
from turbotrend.core.errors import InputError
from turbotrend.core.findings import Status
from turbotrend.core.profile import Profile
from turbotrend.ingest.profiles import BUILT_IN, load_profile

OWN = """# Ми-8МТВ, двигатели с датчиком температуры подшипника
extends = "tv3-117"

[channels.bearing_temp]
unit = "°C"
spellings = ["Температура подшипника"]

[limits]
idle_time = false
max_tgt = { channel = "tgt", above = 1814, unit = "°F" }
bearing = { channel = "bearing_temp", above = 180 }

[rules.hot_bearing]
when = { bearing_temp = "up" }
then = "oil_system"
"""


@pytest.fixture
def load(tmp_path):
    def load(text, name="mine.toml", encoding="utf-8", newline="\n"):
        (tmp_path / name).write_text(text, encoding, newline=newline)
        return load_profile(tmp_path / name)

    return load


@pytest.mark.parametrize("name", ["turboshaft", "turbofan"])
def test_generic_profiles_invent_no_limits(name):
    profile = load_profile(name)
    assert (profile.limits, profile.ratings, profile.confirmed) == ({}, {}, True)


def test_every_figure_of_the_template_is_unconfirmed():
    profile = load_profile("TV3-117")
    assert not any(figure.confirmed for figure in [profile, *profile.limits.values(), *profile.ratings.values()])


def test_a_profile_adds_replaces_and_removes(load):
    profile = load(OWN)
    bearing, max_tgt = profile.channels["bearing_temp"], profile.limits["max_tgt"]
    assert (bearing.role, bearing.unit, bearing.label) == (Role.RESPONSE, "degC", "bearing temp")
    assert (profile.name, profile.engine_type, list(profile.rules)) == ("mine", "turboshaft", ["hot_bearing"])
    assert set(profile.limits) ^ set(load_profile("tv3-117").limits) == {"idle_time", "bearing"}
    assert max_tgt.bounds(profile.channels["tgt"]) == {True: pytest.approx(990)}
    assert (max_tgt.confirmed, profile.limits["max_ng"].confirmed) == (True, False)
    assert Profile.model_validate_json(profile.model_dump_json()) == profile


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1251"])
def test_a_profile_loads_however_it_was_saved(load, encoding, newline):
    assert load(OWN, encoding=encoding, newline=newline) == load(OWN)


@pytest.mark.parametrize(
    ("channel", "shift", "expected", "status"),
    [
        ("tgt", 19, 800, Status.WATCH),
        ("tgt", -20, 800, Status.ACTION),
        ("tgt", 30, 800, Status.IMMEDIATE),
        ("fuel_flow", 20, 300, Status.ACTION),
        ("fuel_flow", 20, 3000, Status.WATCH),
        ("bearing_temp", 16, 0, Status.ACTION),
        ("oil_temp", 4, 80, Status.IMMEDIATE),
    ],
)
def test_sizes_set_a_trends_status(load, channel, shift, expected, status):
    assert load(OWN + "[sizes.oil_temp]\naction = 2\nimmediate = 4").size_status(channel, shift, expected) == status


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stale_day = 3", "unknown key 'stale_day'; did you mean 'stale_days'"),
        ("stale_days = -3", "stale_days: should be greater than 0, not -3"),
        ("stale_days = 3,5", "not valid TOML.*line 2.*'stale_days = 3,5'"),
        ("limits.a = {channel = 'tgt', abov = 1}", "limits.a: unknown key 'abov'; did you mean 'above'"),
        ("limits.a = {channel = 'ITT', above = 1}", "limits.a.channel: unknown channel 'ITT'; did you mean 'tgt'"),
        ("limits.a = {above = 1}", "limits.a.channel: is required"),
        ("limits.a = {channel = 'tgt'}", "limits.a: give `above`"),
        ("limits.a = {channel = 'tgt', above = nan}", "limits.a.above: should be a finite number"),
        ("limits.a = {channel = 'tgt', above = 1800}", "limits.a.above: gas temperature reads from -70 to 1400 °C"),
        ("limits.a = {channel = 'p3', above = 100, below = 200}", "limits.a: .* greater than `below`"),
        ("limits.a = {channel = 'tgt', above = 1, unit = 'psi'}", "limits.a.unit: 'psi' can't be converted"),
        ("limits.a = {channel = 'tgt', above = 1, when = 'hover'}", "limits.a.when: should be .*'idle'"),
        ("[[limits]]\nchannel = 'tgt'", r"limits: should be a table.*\[limits.my_name\]"),
        ("ratings.a.up_to.power = 1", "ratings.a.up_to.power: unknown channel"),
        ("channels.tgt.unit = 'K'", "channels.tgt: this channel is built in"),
        ("channels.Bearing.unit = 'K'", "channels.Bearing: a name has only lower-case"),
        ("log_units.tgt = 'kg'", "log_units.tgt: 'kg' can't be converted"),
        ("power_assurance.note = 40", "power_assurance: `investigate` must be at least"),
        ("rules.a = {when = {tgt = 'up'}, then = 'compresor'}", "rules.a.then: .*did you mean 'compressor'"),
        pytest.param("a = " + "[" * 5000, "a value is nested too deeply", id="deep"),
        pytest.param("#" * 1_000_000, "a settings file may hold at most 1 MB", id="large"),
    ],
)
def test_a_mistake_gets_its_file_key_and_cause(load, text, message):
    with pytest.raises(InputError, match=f"mine.toml: {message}"):
        load(f'extends = "turboshaft"\n{text}')


def test_a_mistake_is_laid_at_the_file_that_holds_it(load, tmp_path):
    (tmp_path / "base.toml").write_text('extends = "turbofan"\nstale_days = 0')
    with pytest.raises(InputError, match=r"base\.toml: stale_days"):
        load('extends = "base.toml"')
    with pytest.raises(InputError, match=r"mine\.toml: extends: .*circle"):
        load('extends = "mine.toml"')
    with pytest.raises(InputError, match=r"mine\.toml: extends: .*tv3 is neither a file nor .*tv3-117"):
        load('extends = "tv3"')


@given(st.data())
def test_a_damaged_profile_loads_or_is_refused_clearly(tmp_path_factory, data):
    raw = (OWN if data.draw(st.booleans()) else (BUILT_IN / "tv3-117.toml").read_text("utf-8")).encode()
    cut = data.draw(st.integers(0, len(raw)))
    path = tmp_path_factory.getbasetemp() / "damaged.toml"
    path.write_bytes(raw[:cut] + data.draw(st.binary(max_size=3)) + raw[cut + data.draw(st.integers(0, 30)) :])
    try:
        assert load_profile(path).engine_type == "turboshaft"
    except InputError as error:
        assert str(error).startswith(str(path))


def test_every_example_in_the_manual_loads(load):
    pages = [Path(__file__).parents[2] / "docs" / page for page in ("guide/limits.md", "reference/profiles.md")]
    examples = [text for page in pages for text in re.findall("(?s)```toml.*?\n(.*?)```", page.read_text("utf-8"))]
    profiles = [load(text if "extends" in text else f'extends = "turboshaft"\n{text}') for text in examples]
    assert {"hot_start", "max_ng"} <= {name for profile in profiles for name in profile.limits}
