"""The manual says what the code does, and leads where it says."""

import re

import pytest

import workflows
from bot import metrics
from bot.loop.parse import flags
from gates.config.read import read_config
from scripts.references import refreshed
from tests.harness.tools import ROOT

PAGES = {file: file.read_text() for file in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def page(name):
    return PAGES[ROOT / "docs" / name]


@pytest.mark.parametrize("name", ["architecture.md", "reference.md"])
def test_the_references_are_current(name):
    assert page(name) == refreshed(page(name)), "Run `python -m scripts.references`."
    assert not re.search(r"(?m)\|  \|$", page(name)), "Something has no description."


def test_the_flags_are_those_that_exist():
    section = page("reference.md").split("## Flags")[1].split("\n## ")[0]

    assert set(re.findall(r"`--([\w-]+)", section)) == set(flags.FLAGS)


def test_the_example_config_is_valid():
    assert read_config(re.search(r"```yaml\n(.*?)```", page("reference.md"), re.DOTALL)[1]).budget_usd == 30


def test_the_permissions_are_the_manifests():
    paragraph = page("security.md").split("The App can write")[1].split("\n\n")[0]

    assert set(re.findall(r"`(\w+)`", paragraph)) == set(workflows.manifest()["default_permissions"])


def anchors(file):
    titles = re.findall(r"(?m)^#+ (.*)", PAGES.get(file.resolve(), ""))
    return {"", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)}


def test_every_link_leads_to_its_place_and_the_readme_lists_every_page():
    links = [
        (file, file.parent / path if path else file, anchor)
        for file, text in PAGES.items()
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", text)
    ]

    assert [link for link in links if not link[1].exists() or link[2] not in anchors(link[1])] == []
    assert set(ROOT.glob("docs/*.md")) <= {target for file, target, _ in links if file.name == "README.md"}


def test_every_metric_of_the_app_is_explained():
    names = [family.name for family in metrics.REGISTRY.collect() if family.name.startswith("humanize_")]

    assert [name for name in names if name not in page("server.md")] == []


def test_the_messages_under_troubleshooting_are_ones_that_people_see():
    said = "".join(file.read_text() for file in (ROOT / "bot/templates").rglob("*.j2"))
    quoted = re.findall(r'"\*\*(.*?)\*\*"', page("troubleshooting.md"))

    assert quoted and [words for words in quoted if words not in said] == []
