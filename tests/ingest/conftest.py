import pytest

from tests.ingest.samples import read_log


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file in a scratch folder."""

    def write(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """The Log in some text, with a map if its text is given."""
    return lambda content, mapped=None, **options: read_log(
        save(content), map_file=mapped and save(mapped, "map.toml"), **options
    )
