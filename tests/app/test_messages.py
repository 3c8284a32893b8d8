"""What we print is in plain words, and each interface says in its own where a cure is carried out."""

import ast
import re
from pathlib import Path

import pytest

import turbotrend
from turbotrend.app.cures import for_command
from turbotrend.core.errors import Cure, CureKind, InputError

PACKAGE = Path(turbotrend.__file__).parent
OPTION = re.compile(r"(?<![\w-])--[a-z]{2,}(?![-\w]*[:)])|`turbotrend fleet")
OF_THE_COMMAND = ("app/commands/", "app/live/", "app/cli.py", "app/cures.py", "app/options.py", "app/summary.py")
JARGON = re.compile(r"(?<![\w.])(?<!from )(siblings?|budgets?|held.out|canonical)\b(?!\.\w)", re.IGNORECASE)
NO_UNIT = "Time,Ng (%),TGT\n0,90,700\n1,91,701\n"


def texts_in(node):
    """Each text that is no docstring, with a word in the place of each value that it is given."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "value" for part in node.values)
        node = ast.Tuple([part.value for part in node.values if isinstance(part, ast.FormattedValue)])
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def messages_with(pattern):
    """Each with its module. A migration may quote an old message."""
    for path in (path for path in PACKAGE.rglob("*.py") if "migrations" not in path.parts):
        if pattern.search(source := path.read_text("utf-8")):
            found = (text for text in texts_in(ast.parse(source)) if pattern.search(text))
            yield from ((path.relative_to(PACKAGE).as_posix(), text) for text in found)


def test_only_the_command_names_its_options():
    assert [pair for pair in messages_with(OPTION) if not pair[0].startswith(OF_THE_COMMAND)] == []
    pages = (PACKAGE / "app/pages/templates/dashboard").iterdir()
    assert [path.name for path in pages if OPTION.search(path.read_text("utf-8"))] == []


def test_no_sentence_has_a_word_that_only_the_authors_know():
    assert [pair for pair in messages_with(JARGON) if " " in pair[1]] == []
    for page in (PACKAGE / "app/pages/templates").rglob("*.html"):
        source = re.sub(r"{#.*?#}", "", page.read_text("utf-8"), flags=re.DOTALL)
        code = re.compile(r"{[{%].*?[%}]}", re.DOTALL)
        quoted = re.findall(r'"[^"]*"', " ".join(code.findall(source)))
        assert not JARGON.search(" ".join([code.sub("", source), *quoted])), page.name


@pytest.mark.parametrize("kind", CureKind)
def test_the_command_can_word_every_cure(kind):
    assert OPTION.search(for_command("mend it", Cure(kind)))


def test_a_refusal_tells_the_command_and_python_each_its_own_cure(tmp_path, cli):
    (log := tmp_path / "a.csv").write_text(NO_UNIT)
    example = 'that has tgt = "..." under [units]'
    assert f"Give --map a file {example}" in cli("inspect", log).out
    assert f"Give --map a file {example}" in cli("learn", log, "--save", tmp_path / "model").err
    found = turbotrend.inspect(log)
    assert found.files[0].cure == Cure(CureKind.MAP, 'tgt = "..."', "units")
    assert f"Give a `map_file` {example}" in repr(found) and "--" not in found.files[0].reason
    with pytest.raises(InputError, match=re.escape(f"Give a `map_file` {example}")):
        turbotrend.learn(log, tmp_path / "model")
