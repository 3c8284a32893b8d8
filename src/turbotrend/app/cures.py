"""Where a cure is carried out, in the words of the command and of the browser. Python's are in `core.errors`."""

from turbotrend.core.errors import Cure, CureKind, Directions, with_cure

_AT_THE_COMMAND: Directions = {
    CureKind.MAP: "Give --map a file{example}. `inspect --write-map` drafts one.",
    CureKind.PROFILE: "Use --profile.",
    CureKind.AIRCRAFT: "Use --aircraft.",
    CureKind.OUT: "Use --out.",
    CureKind.PORT: "Use --port.",
    CureKind.STATE: "Use --state.",
    CureKind.FRESH: "--fresh sets it aside.",
    CureKind.CHECK: "Run `turbotrend fleet check`.",
    CureKind.REBUILD: "Run `turbotrend fleet rebuild`.",
    CureKind.RESTORE: "`turbotrend fleet restore` restores a backup.",
}
_IN_THE_BROWSER: Directions = {
    CureKind.MAP: "Answer in the table of its columns.",
    CureKind.PROFILE: "Say which speed each is, in the table of its columns.",
    **dict.fromkeys(
        (CureKind.CHECK, CureKind.REBUILD, CureKind.RESTORE), "That is a job for whoever runs this dashboard."
    ),
}


def for_command(message: object, cure: Cure | None) -> str:
    return with_cure(str(message), cure, _AT_THE_COMMAND)


def for_browser(message: object, cure: Cure | None) -> str:
    return with_cure(str(message), cure, _IN_THE_BROWSER)
