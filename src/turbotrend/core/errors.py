"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something that the user gave can't be used. The message names the cause and, where there is one, the fix."""
