"""A list that is cut says so."""

import pytest
from jinja2 import Environment, nodes

from bot import templates
from bot.loop.model.note import note
from tests.harness import builds
from tests.harness.tools import ROOT


def cuts(tree):
    """The lines of the slices that drop items from what a loop or a `join` lists."""
    listed = [each.iter for each in tree.find_all(nodes.For)]
    listed += [each.node for each in tree.find_all(nodes.Filter) if each.name == "join" and each.node]
    slices = (each for part in listed for each in part.find_all(nodes.Slice))
    return [each.lineno for each in slices if isinstance(each.stop, nodes.Const) or isinstance(each.start, nodes.Neg)]


def test_no_template_cuts_a_list_but_by_at_most_or_few():
    found = {path.name: cuts(Environment().parse(path.read_text())) for path in ROOT.glob("bot/templates/**/*.j2")}

    assert {name: lines for name, lines in found.items() if lines} == {}
    assert all(cuts(Environment().parse(text)) for text in ("{% for a in b[:3] %}{% endfor %}", "{{ b[-3:] | join }}"))


@pytest.mark.parametrize(("count", "end"), [(30, "`29`."), (31, "`29` and 1 more."), (1500, "`29` and 1,470 more.")])
def test_a_list_within_a_sentence(count, end):
    assert templates.say(note("merge.conflicts", base="main", paths=list(map(str, range(count)))), None).endswith(end)


@pytest.mark.parametrize(("count", "end"), [(15, "- AC-14: <\u2060b>"), (17, "\n\n(2 more are not listed.)")])
def test_a_list_of_lines_which_are_still_escaped(count, end):
    criteria = {f"AC-{number}": "<b>" for number in range(count)}

    assert templates.say(note("halts.missing", by="reviewer", what="A GPU.", criteria=criteria), None).endswith(end)


def test_a_list_that_was_cut_before_it_was_stored(table):
    def many_commits(order, result):
        result.facts.commits *= 45

    table.tamper = many_commits
    table.agents.on("build", builds())

    table.run(flags="--quick")

    assert "(25 more are not listed.)" in table.agents.prompt("review")
