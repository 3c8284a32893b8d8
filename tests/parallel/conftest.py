from tests.year import service  # noqa: F401
