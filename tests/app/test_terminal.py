"""Output that Windows has redirected, in a code page that lacks most letters."""

import io
import json
import sys

import pytest

from turbotrend.app.cli import main


@pytest.mark.parametrize(("chosen", "shown"), [("", "борт-7"), ("cp1252", r"\u0431\u043e\u0440\u0442-7")])
def test_a_cyrillic_name_is_printed_and_json_stays_valid(tmp_path, monkeypatch, chosen, shown):
    def output(*options):
        monkeypatch.setattr(sys, "argv", ["turbotrend", "inspect", str(log), *options])
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252", write_through=True))
        with pytest.raises(SystemExit) as stop:
            main()
        assert not stop.value.code
        return written.getvalue().decode(chosen or "utf-8")

    log = tmp_path / "борт-7.csv"
    log.write_text("Time (s),Ng (%),ITT (degC)\n" + "".join(f"{n},9{n % 3},70{n % 7}\n" for n in range(30)))
    monkeypatch.setenv("PYTHONIOENCODING", chosen)
    assert shown in output().replace("\n", "")
    assert json.loads(output("--json"))["files"][0]["path"] == str(log)
