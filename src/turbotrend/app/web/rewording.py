"""The reader's and the store's messages, for a person who has no command line.

They are written for the terminal, where an option is the cure. In a browser the cure is on a page, so each phrase that
names an option or a command is reworded here. A test finds any that is missing.
"""

import re
from typing import Any

_COLUMNS = "in the table of its columns"
_KEEPER = "whoever runs this dashboard"
_EXAMPLE = r'(?:, as (?:in )?(?:.*? under \[\w+\]|fuel_density|"[^"]*" = "[^"]*"))?'  # of a line in a map file
_REWORDINGS = [
    (re.compile(phrase), words)
    for phrase, words in (
        (r" \(see inspect --write-map\)", ""),
        (r'give --map a file that says dates = .*?"month-first"', "choose the order of its dates, below its columns"),
        (rf"with --map{_EXAMPLE}", _COLUMNS),
        (r"fuel_density in a map changes that", "its density can be set below its columns"),
        (r"name it with --profile", f"say which speed each is {_COLUMNS}"),
        (r" --map gives it another, and an empty file gives it none\.", ""),
        (r"--learn changes no", "The number of logs to learn from changes no"),
        (r"After --learn was set to (\d+)", r"After learning was set to \1 logs"),  # in notes of release 0.1.0
        (r"(use|see) `turbotrend fleet recorders`", "see how each recorder is read"),
        (r"(?<=[Rr]estore a backup into a new folder), with `turbotrend fleet restore`", f" (a job for {_KEEPER})"),
        (r"run `turbotrend fleet restore` again", f"{_KEEPER} must run it again"),
        (r"`turbotrend fleet rebuild` makes it again", f"{_KEEPER} must rebuild it"),
        (r"run `turbotrend fleet check`|`turbotrend fleet check` says .*", f"{_KEEPER} must check the store"),
    )
]
_MESSAGES = ("error", "reason", "notes", "text", "doubt")  # the fields of an answer that hold the program's words


def for_browser(message: str) -> str:
    for phrase, words in _REWORDINGS:
        message = phrase.sub(words, message)
    return message


def with_messages_reworded(value: Any, is_message: bool = False) -> Any:
    """`value` is in JSON's own types."""
    if isinstance(value, dict):
        return {key: with_messages_reworded(item, key in _MESSAGES) for key, item in value.items()}
    if isinstance(value, list):
        return [with_messages_reworded(item, is_message) for item in value]
    return for_browser(value) if is_message and isinstance(value, str) else value
