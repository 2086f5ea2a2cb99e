"""The manual says what the code does, and leads where it says."""

import re

import pytest

import workflows
from bot import metrics
from bot.loop.parse import flags
from bot.settings import Settings
from gates.config.read import read_config
from scripts.references import refreshed
from tests.harness.tools import ROOT

PAGES = {file: file.read_text() for file in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def page(name):
    return PAGES[ROOT / "docs" / name]


@pytest.mark.parametrize("name", ["architecture.md", "commands.md", "configuration.md"])
def test_the_references_are_current(name):
    assert page(name) == refreshed(page(name)), "Run `python -m scripts.references`."
    assert not re.search(r"(?m)\|  \|$", page(name)), "Something has no description."


def test_the_flags_are_those_that_exist():
    section = page("commands.md").split("### Flags")[1].split("\n## ")[0]

    assert set(re.findall(r"`--([\w-]+)", section)) == {*flags.SWITCHES, *flags.WITH_VALUE}


def test_the_example_config_is_valid():
    assert read_config(re.search(r"```yaml\n(.*?)```", page("configuration.md"), re.DOTALL)[1]).budget_usd == 30


def test_the_permissions_are_the_manifests():
    rows = re.findall(r"\| (?:Commit )?([\w ]+) \| (read|write) \|", page("setup.md"))

    listed = {name.lower().replace(" ", "_"): level for name, level in rows}
    assert listed == workflows.manifest()["default_permissions"]


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    links = [(file, path) for file, text in PAGES.items() for path in re.findall(r"\]\((?!http)([\w./-]+)", text)]

    assert [(file.name, path) for file, path in links if not (file.parent / path).exists()] == []
    assert set(ROOT.glob("docs/*.md")) <= {ROOT / path for file, path in links if file.name == "README.md"}


def test_every_setting_and_metric_of_the_app_is_listed():
    counters = [family.name for family in metrics.REGISTRY.collect() if family.name.startswith("humanize_")]
    names = [*(f"`{name.upper()}`" for name in Settings.model_fields), *counters]

    assert [name for name in names if name not in page("operations.md")] == []
