"""What the headers of a table of samples say."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from turbotrend.core import mechanical
from turbotrend.core.channels import CHANNELS, Channel, Role
from turbotrend.core.errors import InputError
from turbotrend.core.mechanical import CHIPS, MEASURES, METALS
from turbotrend.core.spelling import fold
from turbotrend.ingest.limits import HEADER_LETTERS
from turbotrend.ingest.parsing import names, text_names
from turbotrend.ingest.parsing.header import TableHeader
from turbotrend.ingest.parsing.names import Vocabulary, engine_position

SAMPLE_DATE, UNIT_ID, COMPONENT, ELEMENT, AMOUNT = "sample_date", "unit_id", "component", "element", "amount"


def _combinations(*parts: str) -> str:
    """Every spelling that takes one alternative from each part. An alternative may be empty."""
    return ", ".join(" ".join(words).strip() for words in product(*(part.split("|") for part in parts)))


_VIBRATION = "vibration|vib|vibe|vibs|vibr|вибрация|виброскорость|вібрація"
_GAS = "tot|itt|tgt|egt|mgt|t4|t5|temp"
_POINTS = {
    "compressor": "compressor|comp|front|fwd|компрессора|передняя опора",
    "turbine": "turbine|turb|rear|aft|турбины|задняя опора",
    "gearbox": "gearbox|agb|accessory gearbox|коробки приводов",
    "vertical": "vertical|vert|вертикальная",
    "lateral": "lateral|lat|horizontal|горизонтальная",
    "axial": "axial|осевая",
}
_SPELLINGS = {
    mechanical.RUN_DOWN_TIME: _combinations(
        "|ng|n1|gg|gas generator", "run down|coast down|spool down|roll down|wind down", "|time"
    )
    + ", выбег, время выбега, выбег тк, выбег ротора, выбег ротора тк, время выбега тк, время выбега ротора, "
    "время выбега ротора тк, вибіг, час вибігу",
    mechanical.START_TIME: "start duration, starting time, time to idle, start to idle, start time to idle, "
    "время запуска, продолжительность запуска, время выхода на мг, время выхода на малый газ, час запуску",
    mechanical.START_PEAK: ", ".join(
        [
            _combinations("|peak|max", "start|starting", _GAS),
            _combinations("start|starting", "peak|max", f"|{_GAS}"),
            _combinations("start", _GAS, "peak|max"),
            _combinations("|peak|max", _GAS, "start|on start|at start|during start|start peak"),
            _combinations(
                "|макс|заброс", "тг|t|температура|температура газов|температуры", "запуска|при запуске|на запуске"
            ),
            "заброс тг, заброс температуры, заброс",
        ]
    ),
    mechanical.VIBRATION_SURVEY: _combinations("|overall", _VIBRATION, "|survey|level|overall|reading"),
    **{
        f"vibration_{point}": f"{_combinations(words, _VIBRATION)}, {_combinations(_VIBRATION, words)}"
        for point, words in _POINTS.items()
    },
    CHIPS: _combinations(
        "chip|chips|chip detector|chip plug|chip light|mag plug|magnetic plug|mcd|debris",
        "|finding|findings|found|check|inspection|result",
    )
    + ", finding, findings, стружка, стружка в масле, магнитная пробка, сигнализатор стружки, результат осмотра",
    mechanical.ENGINE_HOURS: "unit hours, component hours, unit time, time since new, наработка сне, наработка с нэ",
    mechanical.OIL_HOURS: "hours on oil, hrs on oil, oil hrs, oil time, time on oil, oil age, tsoc, fluid hours, "
    "lube hours, hours since oil change, hrs since oil change, time since oil change, since oil change, "
    "наработка масла, наработка на масле, наработка после замены масла, напрацювання оливи",
    mechanical.OIL_ADDED: "make up oil, top up, top ups, oil added since last sample, долив",
    mechanical.OIL_CHANGED: "oil change, fluid changed, lube changed, oil drained, замена масла, масло заменено, "
    "смена масла, заміна оливи",
    text_names.SERIAL: "component serial, component s/n, unit serial, unit s/n, sn",
    text_names.REMARK: "lab comment, lab comments",
    SAMPLE_DATE: "date sampled, sampled, sampled on, date taken, sampling date, date of sample, survey date, "
    "inspection date, test date, дата отбора, дата отбора пробы, дата пробы, дата відбору, analysis date, "
    "дата анализа, report date, date reported, "
    "date received, received date",
    UNIT_ID: "unit no, equipment id, asset, борт №, № борта",
    COMPONENT: "compartment, component type, sample point, агрегат, узел",
    ELEMENT: "metal, analyte, элемент, металл",
    AMOUNT: "value, result, ppm, concentration, значение, содержание, концентрация",
}
# A metal's header is taken apart word by word: its symbol is so short that "AGL" would be the left engine's silver.
_METALS = {fold(each): name for name, others in METALS.items() for each in (name, *others.split(", "))}
_PPM = re.compile(fold(r"\bw?ppm\b|\b(mg|мг) ?/ ?(kg|l|кг|л)\b|\b(г|g) ?/ ?(т|t)\b|\b(µg|ug|мкг) ?/ ?(g|г)\b"))
_FILLERS = set(fold("content conc concentration in oil содержание концентрация в масле").split())
_COULD_BE_ANYTHING = {"v", "w", "mo", "lead", "sn", "al", "ti", "si", "cd"}  # by itself, with no unit


class SampleColumn(NamedTuple):
    place: int
    label: str
    name: str  # of a measure, or of what else a table may say
    engine: int | None = None
    unit: str = ""
    rank: int = 0
    only_words: bool = False  # its cells that say on or off are a log's signal


@cache
def _vocabulary() -> Vocabulary:
    known = CHANNELS | text_names.TEXT_CHANNELS | MEASURES
    channels = []
    for name, spellings in _SPELLINGS.items():
        like = known.get(name) or Channel(name, name, "h" * (name == mechanical.OIL_HOURS), Role.RECORD, (0, 0))
        spelled = (*like.spellings, *spellings.split(", "))
        channels.append(Channel(name, like.label, like.unit, Role.RECORD, like.possible, spelled))
    return Vocabulary(channels)


def metal_in(header: str) -> tuple[str, int | None] | None:
    """The metal and the engine of a header such as "Iron (Fe), ppm" or "Eng 2 Cu"."""
    words = re.findall(r"[^\W_]+", _PPM.sub(" ", fold(header[:HEADER_LETTERS]).replace("_", " ")))
    metals = {_METALS[word] for word in words if word in _METALS}
    rest = " ".join(word for word in words if word not in _METALS and word not in _FILLERS)
    if len(metals) != 1 or (rest and not engine_position(rest)) or header.strip() == "SN":
        return None
    return metals.pop(), engine_position(rest)


@lru_cache(maxsize=256)
def find_columns(header: TableHeader) -> tuple[SampleColumn, ...]:
    """The columns of a table of samples, the best spelled first. There are none unless one of them is a measure."""
    labels = header.labels
    metals = {place: found for place, label in enumerate(labels) if (found := metal_in(label))}
    if all(fold(labels[place]).strip() in _COULD_BE_ANYTHING for place in metals):
        metals = {}
    columns = [SampleColumn(place, labels[place], *found, "ppm") for place, found in metals.items()]
    for place, label in enumerate(labels):
        if place not in metals and (
            meaning := _vocabulary().meaning(label) or _vocabulary().meaning(header.names[place])
        ):
            columns.append(SampleColumn(place, label, meaning.name, meaning.engine, meaning.unit, meaning.rank))
    named = {column.name for column in columns}
    is_of_samples = named & MEASURES.keys() or named >= {ELEMENT, AMOUNT}
    return tuple(sorted(columns, key=lambda column: column.rank)) if is_of_samples else ()


def best_column(columns: Iterable[SampleColumn], *wanted: str) -> SampleColumn | None:
    """The best column of the first of these names that has one."""
    return next((column for name in wanted for column in columns if column.name == name), None)


def date_columns(columns: Iterable[SampleColumn]) -> tuple[SampleColumn, SampleColumn | None]:
    """The column of the date, and that of the hour if it has its own."""
    date = best_column(columns, SAMPLE_DATE, names.DATE, names.TIME)
    if date is None:
        raise InputError("no column gives the samples' dates: head one 'Date'")
    hour = best_column(columns, names.TIME)
    return date, None if hour is date or (hour and hour.unit not in ("", "UTC", "local")) else hour
