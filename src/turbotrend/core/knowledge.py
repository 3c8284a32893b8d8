"""What is known about faults, as engineers write it in TOML. `knowledge.toml` is built in, and a profile adds to it.

Shifts are in °C for a temperature, and in % of the expected value for anything else.
"""

import tomllib
from collections.abc import Collection, Iterator
from enum import StrEnum
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, StringConstraints, model_validator

from turbotrend.core.channels import CHANNELS, Channel, Role
from turbotrend.core.settings import Settings, unknown

UNKNOWN = "unknown"
SENSOR = "sensor_"  # followed by a channel's name: every trended channel has such a cause
USUAL_SCALE = 15.0  # a large shift, in °C or %, of a channel that `scales` does not name

Name = Annotated[str, StringConstraints(pattern="^[a-z][a-z0-9_]*$")]
Links = Annotated[dict[str, Annotated[float, Field(ge=-100, le=100)]], Field(max_length=50)]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class Term(StrEnum):
    """A fuzzy description of how a channel has moved."""

    FAR_DOWN = "far_down"
    DOWN = "down"
    STEADY = "steady"
    UP = "up"
    FAR_UP = "far_up"
    CHANGED = "changed"


class KnownCause(Settings):
    """Something that goes wrong. Each table of `leads_to` is one form that it takes, and forms mix."""

    label: str | None = None
    on_turbofan: str | None = None  # its label there, where the parts have other names
    leads_to: Annotated[list[Links], BeforeValidator(_as_list)] = Field(default_factory=list, max_length=6)
    frequency: float = Field(default=1, ge=0.001, le=1000)  # against the other causes
    together: float = Field(default=0.03, ge=0, le=1)  # how often it strikes every engine at once
    either_way: bool = False  # it can also do the opposite, as a sensor can read high or low


class Rule(Settings):
    """When the channels have moved so, suspect a cause, say something, ask for a check or raise the status."""

    when: dict[str, Term] = Field(min_length=1)
    engines: Literal["one", "all"] | None = None  # that have moved
    then: str | None = None
    certainty: float = Field(default=0.7, ge=-1, le=1)  # below 0, the rule speaks against the cause
    say: str | None = None
    check: str | None = None
    status: Literal["watch", "action", "immediate"] = "watch"  # at least

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not (self.then or self.say or self.check or self.status != "watch"):
            raise ValueError("give the rule a conclusion: `then`, `say`, `check` or `status`")
        return self


class Check(Settings):
    """A job for the hangar, and the causes that it would find."""

    do: str
    on_turbofan: str | None = None  # in place of `do`
    with_sibling: str | None = None  # said after it, where another engine has the same sensors
    minutes: PositiveFloat
    finds: Annotated[list[str], BeforeValidator(_as_list)] = Field(min_length=1)


class Precedent(Settings):
    """A case whose cause was confirmed. `shifts` are its alert's: by channel, in canonical units."""

    cause: str
    shifts: dict[str, float] = Field(min_length=1)
    case: str = ""  # how reports refer to it


class Knowledge(Settings):
    causes: dict[Name, KnownCause] = Field(default_factory=dict, max_length=100)
    effects: dict[Name, Links] = Field(default_factory=dict, max_length=200)  # each leads to effects or channels
    scales: dict[str, Annotated[float, Field(ge=0.01, le=1000)]] = Field(default_factory=dict)  # a large shift
    rules: dict[str, Rule] = Field(default_factory=dict, max_length=500)
    checks: dict[str, Check] = Field(default_factory=dict, max_length=500)
    precedents: list[Precedent] = Field(default_factory=list, max_length=5000)
    without: list[str] = Field(default_factory=list)  # built-in causes, rules or checks to leave out

    @cached_property
    def channels(self) -> dict[str, Channel]:
        return CHANNELS

    @cached_property
    def symptoms(self) -> list[str]:
        """The channels in which a fault can show."""
        return [name for name, channel in self.channels.items() if channel.role is Role.RESPONSE]

    def with_built_in(self) -> "Knowledge":
        """All that is known: the built-in entries, replaced by any of the same name here, less those left out."""
        built_in = _built_in()
        sensors = {SENSOR + name: KnownCause(leads_to=[{name: 1}], either_way=True) for name in self.symptoms}
        causes = self._without_excluded(sensors | built_in.causes | self.causes)
        rules = self._without_excluded(built_in.rules | self.rules)
        return Knowledge.model_construct(
            causes=causes,
            effects=built_in.effects | self.effects,
            scales=dict.fromkeys(self.symptoms, USUAL_SCALE) | built_in.scales | self.scales,
            rules={name: rule for name, rule in rules.items() if rule.then not in self.without},
            checks=self._without_excluded(built_in.checks | self.checks),
            precedents=self.precedents,
        )

    def _without_excluded(self, entries: dict[str, Any]) -> dict[str, Any]:
        return {name: entry for name, entry in entries.items() if name not in self.without}

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if not any(getattr(self, table) for table in Knowledge.model_fields):
            return self
        for key, kind, names, known in self._references():
            for name in names:
                if name not in known:
                    raise ValueError(f"{key}: {unknown(kind, name, known)}")
        if UNKNOWN in self.causes:
            raise ValueError(f"causes.{UNKNOWN}: this name is kept for what no cause explains")
        for name in self.effects.keys() & self.channels.keys():
            raise ValueError(f"effects.{name}: a channel has this name")
        try:
            TopologicalSorter(_built_in().effects | self.effects).prepare()
        except CycleError as error:
            raise ValueError(f"effects: they lead in a circle, {' → '.join(reversed(error.args[1]))}") from error
        return self

    def _references(self) -> Iterator[tuple[str, str, Collection[str], Collection[str]]]:
        """Each place that names something: its key, the kind of thing, the names there, and those that exist."""
        built_in = _built_in()
        nodes = dict.fromkeys([*self.symptoms, *built_in.effects, *self.effects])
        causes = dict.fromkeys([*built_in.causes, *self.causes, *(SENSOR + name for name in self.symptoms)])
        yield "without", "cause, rule or check", self.without, [*causes, *built_in.rules, *built_in.checks]
        yield "scales", "trended channel", self.scales, self.symptoms
        for name, cause in self.causes.items():
            for form in cause.leads_to:
                yield f"causes.{name}.leads_to", "effect or trended channel", form, nodes
        for name, links in self.effects.items():
            yield f"effects.{name}", "effect or trended channel", links, nodes
        for name, rule in self.rules.items():
            yield f"rules.{name}.when", "trended channel", rule.when, self.symptoms
            yield (
                f"rules.{name}.then",
                "cause (a new one needs a [causes.NAME])",
                [rule.then] if rule.then else [],
                causes,
            )
        for name, check in self.checks.items():
            yield f"checks.{name}.finds", "cause", check.finds, [*causes, UNKNOWN]
        for number, precedent in enumerate(self.precedents, 1):
            yield f"precedents[{number}].cause", "cause", [precedent.cause], causes
            yield f"precedents[{number}].shifts", "trended channel", precedent.shifts, self.symptoms


@cache
def _built_in() -> Knowledge:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    entries = {"causes": KnownCause, "rules": Rule, "checks": Check}
    # Built entry by entry, since a whole `Knowledge` is checked against this one.
    for table, model in entries.items():
        tables[table] = {name: model(**entry) for name, entry in tables[table].items()}
    return Knowledge.model_construct(**tables)
