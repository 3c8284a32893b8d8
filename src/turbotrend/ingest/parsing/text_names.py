"""The headers of the columns that hold words: remarks, and the engines' serial numbers."""

from functools import lru_cache

import numpy as np

from turbotrend.core.channels import Channel, Role, Signal
from turbotrend.ingest.parsing.names import Vocabulary

REMARK, SERIAL = "remark", "serial"
_SPELLINGS = {
    REMARK: "remarks, comment, comments, note, notes, observations, event, events, maintenance, work done, "
    "action taken, remarks/actions, примечание, примечания, замечания, комментарий, комментарии, работы, "
    "примітка, примітки, зауваження, коментар",
    SERIAL: "esn, s/n, serial no, serial number, serial num, ser no, заводской номер, зав номер, зав no, "
    "серийный номер, номер двигателя, no двигателя, заводський номер, серійний номер, номер двигуна",
}
TEXT_CHANNELS = {
    name: Channel(name, label, "", Role.RECORD, (0, np.inf), tuple(_SPELLINGS[name].split(", ")))
    for name, label in ((REMARK, "remark"), (SERIAL, "serial number"))
}


@lru_cache(maxsize=1)
def _vocabulary() -> Vocabulary:
    return Vocabulary(TEXT_CHANNELS.values())


@lru_cache(maxsize=4096)
def text_signal(header: str) -> Signal | None:
    """What a header such as "Engine 2 S/N" or "Remarks" names."""
    meaning = _vocabulary().meaning(header)
    return Signal(meaning.name, meaning.engine) if meaning and meaning.name in TEXT_CHANNELS else None
