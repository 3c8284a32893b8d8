from tests.aircraft import aircraft  # noqa: F401
from tests.year import service  # noqa: F401
