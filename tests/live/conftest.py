from tests.aircraft import aircraft, without_warming_up  # noqa: F401
from tests.year import service  # noqa: F401
