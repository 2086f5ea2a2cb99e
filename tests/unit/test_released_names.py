"""Programs that were written against a release keep their imports."""

import inspect
import re
import subprocess
import sys
from importlib import import_module

import pytest

from gates.moves import MOVES
from tests.harness.tools import ROOT

ROWS = [line.split() for line in (ROOT / "tests/released_names.txt").read_text().splitlines()[1:]]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_a_released_module_has_its_names_with_their_arguments(row):
    module = import_module(row[0])

    for name, arguments in (re.fullmatch(r"(\w+)(?:\((.*)\))?", each).groups() for each in row[1:]):
        found = getattr(module, name)
        assert not inspect.ismodule(found)
        if arguments is not None:
            wanted, signature = list(filter(None, arguments.split(","))), inspect.signature(found)
            assert list(signature.parameters)[: len(wanted)] == wanted
            signature.bind(**dict.fromkeys(wanted))  # whatever was added has a default


def test_every_move_leads_somewhere():
    for old, places in MOVES.items():
        for module, _, name in (place.partition(":") for place in places):
            assert import_module(module).__file__
            if name:
                assert getattr(import_module(old.split(":")[0]), old.split(":")[1]) is vars(import_module(module))[name]


def test_a_name_that_is_set_under_its_old_path_is_set_for_the_code_that_uses_it(monkeypatch):
    monkeypatch.setattr("bot.loop.progress.STALLS_TO_HALT", 7)
    monkeypatch.setattr("bot.loop.turns.RETRIES", 8)

    assert import_module("bot.loop.rounds.stalls").STALLS_TO_HALT == 7
    assert import_module("bot.loop.turns.turn").RETRIES == 8
    monkeypatch.undo()
    assert import_module("bot.loop.turns.turn").RETRIES == 2


@pytest.mark.parametrize(
    "program",
    [
        "from action.isolation import account; assert account.__name__ == 'account'",
        "from bot.loop import effects; effects.Dispatch",
        "from gates.config import *; Config, Agent",
        "import bot.cli.install.suggest; bot.cli.install.suggest.suggest",
    ],
)
def test_an_old_import_works_as_a_programs_first(program):
    subprocess.run([sys.executable, "-c", program], check=True, cwd=ROOT)


def test_a_name_that_never_was_is_an_import_error():
    with pytest.raises(ImportError, match="nothing"):
        from bot.loop.state import nothing  # noqa: F401
