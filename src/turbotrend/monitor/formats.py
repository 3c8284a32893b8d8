"""The stored names of all that a monitor keeps, and codecs for the parts that are also stored by themselves."""

from turbotrend.core.channels import Signal
from turbotrend.core.findings import Alert, Cause, Moment
from turbotrend.core.log import Source
from turbotrend.core.saving import Codec
from turbotrend.monitor.digest import Header

NAMES: dict[type, str] = {
    Signal: "channel engine",
    Source: "header unit scale offset",
    Header: "name start signals sources",
    Moment: "log seconds hours time",
    Cause: "name probability",
    Alert: "engine kind channels raised onset summary status ended causes checks caveats shifts peak duration_s",
}

ALERT = Codec(Alert, NAMES)
MOMENT = Codec(Moment, NAMES)
LOG_HEADER = Codec(Header, NAMES)
