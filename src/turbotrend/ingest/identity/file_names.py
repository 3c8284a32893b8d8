"""The registration in a file's name. Dates, recorders' numbers and words may look like one, so the test is strict."""

import re

# Nationality marks, by what follows them.
_THREE_LETTERS = (
    "3A 3B 4K 4L 4R 4X 5A 5B 5H 5N 5R 5X 5Y 6V 6Y 7T 8P 8Q 8R 9A 9G 9H 9J 9K 9M 9N 9Q 9V 9XR A2 A4O A6 A7 A9C AP C5 C6 "
    "C9 CC CN CS CX D2 DQ E7 EC EI EJ EP ER ES ET EZ HA HB HC HR HS HZ JY LN LQ LV LX LY LZ OD OE OH OK OM OO OY P2 P4 "
    "PH PJ PK PP PR PS PT PU RP S2 S5 S7 SE SP ST SU SX T7 TC TF TG TI TJ TR TS TU UR V5 V8 VH VN VP VQ VT XA XB XC XU "
    "XY YA YI YL YR YS YU Z3 ZA ZK ZP ZS ZT ZU"
)
_FIVE_DIGITS = "RA RF UR EW EY EX EK EZ ER UK UN 4K 4L"
_SHAPES = (
    r"(?:[GFIM2]-[A-Z]|D-[ABCEFGHIKM]|C-[FGI])[A-Z]{3}",
    rf"(?:{_THREE_LETTERS.replace(' ', '|')})-[A-Z]{{3}}",
    rf"(?:{_FIVE_DIGITS.replace(' ', '|')})-\d{{5}}",
    r"UP-MI\d{3}|RP-C\d{3,4}|B-\d\d[\dA-Z]{2}|(?:HK|OB|CP)-\d{4}|HL\d{4}|JA\d{3}[\dA-Z]|JA\d\d[A-Z]{2}",
    r"N(?!(?:19|20)\d\d(?![\dA-Z]))[1-9](?:\d{3,4}|\d{1,3}[A-HJ-NP-Z]|\d{1,2}[A-HJ-NP-Z]{2})",  # but N2026 is a year
)
_REGISTRATION = re.compile(rf"(?<![^\W_])(?:{'|'.join(_SHAPES)})(?![^\W_])")
_WORD = re.compile(
    r"DATA|DATE|TIME|TEST|LOGS|FILE|COPY|MAIL|LOAD|DUMP|TEMP|FUEL|HUMS|FLTS|CARD|CHIP|IDLE|FULL|LEFT|MAIN|EAST|GOOD|"
    r"JUNE|JULY|SEPT|LOG|RUN|CSV|TXT|XLS|ZIP|FDR|FDM|QAR|RAW|ENG|FLT|CHK|CAL|OLD|NEW|ALL|OUT|END|TMP|BAK|OIL|VIB|EGT|"
    r"LOOP|TRIM|AIR|OFF|TGT|ITT|OAT|RPM|UTC|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC"
)
_RUSSIAN = re.compile(r"(?<![^\W_])[RР]([AАFФ])[-_ ]?(?=\d{5}(?!\d))", re.IGNORECASE)  # РА-22301 and ra22301 too
_DASHES = str.maketrans("‐‑–—", "----")


def registrations_in(name: str) -> set[str]:
    """Such as G-ABCD in "2026-03-14 G-ABCD.csv", in capitals or not. One that may be the end of check-g-loop is not."""
    name = _RUSSIAN.sub(lambda mark: "RA-" if mark[1].upper() in "AА" else "RF-", name.translate(_DASHES))
    found = _REGISTRATION.findall(name)
    if not found:
        found = [each[0] for each in _REGISTRATION.finditer(name.upper()) if not _may_be_words(each)]
    return {each for each in found if not _WORD.fullmatch(each.partition("-")[2])}


def _may_be_words(found: re.Match[str]) -> bool:
    """Whether letters are joined to a word before them by a dash, as their own two parts are."""
    word = re.search(r"([^\W\d_]+)-$", found.string[: found.start()])
    is_lettered = found[0].replace("-", "").isalpha()
    return bool(word and is_lettered and not (_WORD.fullmatch(word[1]) or word[1] in ("FLIGHT", "EXPORT", "ENGINE")))
