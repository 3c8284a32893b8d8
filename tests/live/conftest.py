from tests.aircraft import aircraft  # noqa: F401
