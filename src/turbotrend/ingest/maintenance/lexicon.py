"""The words of a maintenance log, in English, Russian and Ukrainian. A new word is one more spelling here.

Spellings are regular expressions, in which `*` stands for any ending. Case and look-alike letters don't count. Where
several fit at one place, the longest is taken, and then the one listed first.
"""

import re
from collections.abc import Iterator
from enum import Enum, IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from turbotrend.core.channels import CHANNELS
from turbotrend.core.spelling import fold
from turbotrend.ingest import limits
from turbotrend.ingest.parsing.names import get_vocabulary, with_any_endings


class Action(Enum):
    WASH = auto()
    CLEAN = auto()  # a wash only if it is of the gas path: "мойка" alone is of the airframe
    REPAIR = auto()
    CHANGE = auto()
    CALIBRATE = auto()
    REBASELINE = auto()
    INSPECT = auto()
    ROUTINE = auto()


class Level(IntEnum):
    """What kind of thing was worked on. Of two that are named together the later is meant, as in "engine oil"."""

    AIRCRAFT = auto()
    ENGINE = auto()
    MODULE = auto()
    PIECE = auto()  # of a module, such as a blade
    ACCESSORY = auto()
    LEAK = auto()
    CHANNEL = auto()  # which a sensor reads
    SENSOR = auto()
    OTHER = auto()  # changes nothing that is monitored


class Thing(NamedTuple):
    level: Level
    part: str | None = None  # a cause's name


class Mark(Enum):
    NOT_DONE = auto()
    BOTH = auto()
    POSITION = auto()  # such as "left" or "engine 2"
    BREAK = auto()  # between two pieces of work
    FILLER = auto()
    UNKNOWN = auto()


Sense = Action | Thing | Mark


class Word(NamedTuple):
    text: str  # as written, in lower case
    sense: Sense


_ONE_ENGINE = "engine|eng|двигател[ьяе]|двигуна?|двиг|дв"
_NUMBER = f"0?[1-{limits.ENGINES}]"
_TURBINE = "турб[иі]н*"

_SPELLINGS: dict[Sense, str] = {
    Mark.NOT_DONE: "[?]|no|not|none|never|without|cannot|[a-z]+n t|due|overdue|next|planned|scheduled|deferred|"
    "postponed|cancel*|abort*|skipped|missed|pending|open|requir*|request*|recommend*|need*|await*|"
    "не|нет|ні|без|нуж*|треб*|потр[іе]б*|необх*|рекоменд*|заплан*|отлож*|отмен*|перенес*|відклад*|скасов*|"
    "*[аиеяы]ть|*[аиі]ти",  # an infinitive is an order
    Mark.BREAK: "[,;:.&+/()]|-|and|then|with|plus|и|і|й|та|затем",
    Mark.BOTH: "both|all|оба|обоих|обе|обеих|все|всех|обидва|обох|усі|всі|усіх|всіх",
    Mark.POSITION: f"(?:{_ONE_ENGINE}|e) ?(?:no ?)?{_NUMBER}|(?:no ?)?{_NUMBER} (?:{_ONE_ENGINE})|"
    f"(?:engines?|двигател*) (?:no )?{_NUMBER} (?:and|&|[+]|и) (?:no )?{_NUMBER}|"
    "left|lh|l h|port|right|rh|r h|stbd|starboard|лев(?:ы[йм]|о[гмй]*|ая|ую)?|прав(?:ы[йм]|и[йм]|о[гмй]*|ая|ую)?|"
    "лів(?:и[йм]|о*|а)?",
    Action.WASH: "wash(?:es|ed|ing)?|(?:water|comp|compressor)wash|rins(?:e|ed|ing)|пром[ыи](?:в*|т[аоыі]?|тий|л*)",
    Action.CLEAN: "clean(?:ed|ing)?|мойк*|[вп][ыо]мыт[аоы]?|о?чистк*|очищен*|митт*|мийк*",
    Action.REPAIR: "repair(?:s|ed)?|overhaul(?:s|ed)?|refurbish*|rework(?:ed)?|fixed|rectified|blended|shop visit|"
    "(?:кап)?ремонт(?:а|ы|у|ом|е)?|(?:от|від)ремонт[иоу]*(?<!ть)(?<!ти)|устранен*|усунен*",
    Action.CHANGE: "chang(?:e|es|ed)|replac(?:e|ed|ement|ements)|swap(?:ped)?|exchanged?|renew(?:ed|al)|r & r|"
    "removed (?:and|&) replaced|зам[еі]н*|смен[аыуе]",
    Action.CALIBRATE: "(?:re ?)?calibrat(?:ed|ion)|кал[иі]бр*|откалиброван*|тар[иі]ровк*",
    Action.REBASELINE: "re ?baselined?|new baseline|baseline reset|reset baseline|нов* баз*(?: л[иі]н[иі]*)?|"
    "сброс базов* лини*",
    Action.INSPECT: "inspect(?:ed|ion|ions)?|insp|bor[eo]scop*|bsi|hsi|осмотр*|огляд*|оглянут*|бороскоп*|[эе]ндоскоп*|"
    "[иі]нспекц*|дефектац*",
    Action.ROUTINE: "check(?:s|ed)?|test(?:s|ed)?|(?:ground|engine) runs?|run up|top(?:ped)? ?up|sampl(?:e|ed|ing)|"
    "analysis|servicing|lubricat*|greas*|провер*|перевір*|опробован*|дол[иі]в*|д?о?заправ*|смазк*|проб[аы]|анал[иі]з*",
    Thing(Level.AIRCRAFT): "aircraft|a / c|airframe|helicopter|вертол*|гелікоптер*|борта?|планер*|вс",
    Thing(Level.ENGINE): "engines?|eng|двигател*|двигун*|двиг|дв|gas path|гвт|газовоздушн* тракт*|проточн* част*",
    Thing(Level.MODULE): "modules?|gas generator|combust(?:or|ion chamber|ion liner)|модул*|турбокомпрес*|"
    "газогенератор*|камер* (?:сгорания|згоряння)",
    Thing(Level.MODULE, "compressor"): "compressors?|comp|impeller|cold section|компрес*",
    Thing(Level.MODULE, "gas_generator_turbine"): "(?:(?:gas generator|gas producer|gg|compressor|hp|high pressure) )?"
    f"turbines?|hpt|hot (?:section|end)|{_TURBINE}(?: компрес*| газогенератор*| высокого давления)?|"
    "твд|г[оа]ряч* част*",
    Thing(Level.MODULE, "power_turbine"): "(?:power|free|free power|lp|low pressure) turbines?|pt|lpt|"
    f"(?:свободн|силов|вільн)* {_TURBINE}|{_TURBINE} низкого давления|тнд",
    Thing(Level.PIECE): "blades?|(?:guide )?vanes?|nozzles?|seals?|лопат[ко]*|соплов* аппарат*",
    Thing(Level.ACCESSORY): "(?:bleed|anti ice)(?: air)? (?:valve|duct)s?|fuel (?:control(?: unit)?|nozzles?|pump)|fcu|"
    "форсун*|клапан* перепуск*|насос* регулятор*",
    Thing(Level.ACCESSORY, "oil_system"): "oil (?:system|pump|cooler)|масло(?:систем|насос|радиатор|агрегат)*|"
    "масл[яе]н* (?:систем|насос|радиатор)*",
    Thing(Level.LEAK): "(?:bleed air|bleed|air) leak|утечк* воздуха",
    Thing(Level.LEAK, "oil_system"): "oil leak|(?:теч|утечк)* масла",
    Thing(Level.CHANNEL, "sensor_tgt"): "(?:exhaust )?gas temp*|температур* газ*",
    Thing(Level.CHANNEL, "sensor_oat"): "(?:outside )?air temp*|температур* (?:наружного )?воздуха",
    Thing(Level.CHANNEL, "sensor_oil_temp"): "oil temp*|температур* (?:масла|оливи|мастила)",
    Thing(Level.CHANNEL, "sensor_oil_pressure"): "oil press*|(?:давлен|тиск)* (?:масла|оливи|мастила)",
    Thing(Level.CHANNEL, "sensor_fuel_flow"): "fuel flow|расход* топлива|витрат* палива",
    Thing(Level.CHANNEL, "sensor_p3"): "compressor (?:discharge |delivery )?press*|(?:давлен|тиск)* за компрес*",
    Thing(Level.CHANNEL, "sensor_torque"): "крут* момент*",
    Thing(Level.CHANNEL): "n1|n2|speed|temperature|pressure|оборот*|температур*|давлен*",
    Thing(Level.SENSOR): "sensors?|probes?|transducers?|transmitters?|gauges?|indicators?|harness|датчик*|указател*",
    Thing(Level.SENSOR, "sensor_tgt"): "thermocouples?|термопар*",
    Thing(Level.SENSOR, "sensor_torque"): "torque ?meter|икм",
    Thing(Level.SENSOR, "sensor_fuel_flow"): "(?:fuel )?flow ?meter|расходомер*|витратомір*",
    Thing(Level.OTHER): "oil|(?:(?:fuel|air|hydraulic) )?filters?|chip detectors?|igniters?|starter(?: generator)?|"
    "batter(?:y|ies)|t[iy]res?|brakes?|(?:main|tail) rotor(?: blades?)?|(?:main |tail )?gearbox|landing gear|"
    "cowlings?|cabin|doors?|wind(?:ow|screen|shield)s?|fuselage|exterior|external|"
    "масл[оау]|олив[аиу]|мастил*|(?:(?:масл[яе]н|топливн|паливн)* )?(?:масло)?ф[иі]льтр*|свеч*|ак+умулятор*|шасси|"
    "лопаст*|(?:(?:главн|хвостов)* )?редуктор*|капот*|каб[иі]н*|фюзеляж*|наружн*|зовнішн*",
    Mark.UNKNOWN: f"(?:{_ONE_ENGINE}|e) ?(?:no ?)?[1-9][0-9]",  # no position, and too short for a serial number
    Mark.FILLER: "a|the|of|on|at|per|iaw|was|were|is|done|complete|completed|closed|performed|carried out|c / w|ok|"
    "satisfactory|(?:no|nil) (?:defects?|faults?|findings|damage)(?: found| noted)?|"
    "with (?:an? )?(?:new|overhauled|repaired|serviceable)(?: engine| one| unit)?|(?:fresh )?water|chemical|detergent|"
    "desalination|(?:performance |power )?recovery|power assurance|motoring|routine|daily|weekly|monthly|annual|"
    "periodic|visual|unscheduled|major|minor|new|assembly|assy|hand|hours?|hrs?|h|s / n|p / n|sn|pn|wo|amm|emm|"
    "в|на|(?:выполн|провед|произвед|викон)[еа]н*|(?:вне)?планов*|капитальн*|текущ*|периодическ*|визуальн*|водой|водою|"
    "водн*|химическ*|нов[ыоаи]*|ч|час(?:а|ов)?|без замечаний|замечаний нет|без зауважень|"
    "(?:no ?)?[a-z]{0,3}[0-9]{2,}*",  # hours, and the numbers of parts and tasks
}
_PATTERNS = {sense: re.compile(with_any_endings(spellings)) for sense, spellings in _SPELLINGS.items()}
_LONGEST = 5  # tokens in a spelling

# A word or a mark. A hyphen inside a word is a space, and the stop of an abbreviation or inside a number is nothing.
_TOKEN = re.compile(r"[^\W_]+|[,;:&+/()?]|(?<= )-(?= )|(?<!\bno)(?<!\beng)(?<!\bдв)(?<!\bдвиг)\.(?= )")


def words_of(text: str) -> Iterator[Word]:
    plain = text.casefold().replace("№", " no ").replace("#", " no ").replace("\n", " ; ")
    tokens = _TOKEN.findall(re.sub("[–—]", " - ", plain))
    while tokens:
        length, sense = _first_word(list(map(fold, tokens[:_LONGEST])))
        yield Word(" ".join(tokens[:length]), sense)
        tokens = tokens[length:]


def _first_word(tokens: list[str]) -> tuple[int, Sense]:
    """How many of the tokens it takes, and its sense."""
    for length in range(len(tokens), 0, -1):
        if sense := _spelled(" ".join(tokens[:length])):
            return length, sense
    meaning = get_vocabulary().meaning(tokens[0])  # a flight log's heading, such as ITT
    if meaning and meaning.name in CHANNELS and meaning.engine is None:
        return 1, Thing(Level.CHANNEL, f"sensor_{meaning.name}")
    return 1, Mark.UNKNOWN


@lru_cache(maxsize=4096)
def _spelled(phrase: str) -> Sense | None:
    return next((sense for sense, pattern in _PATTERNS.items() if pattern.fullmatch(phrase)), None)
