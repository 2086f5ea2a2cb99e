"""A note is rendered long after it is made, so each is checked against its macro here."""

import ast
import json
from inspect import Parameter, Signature

import pytest
from jinja2 import Environment, nodes

from bot import templates
from bot.loop.model.note import Note
from bot.store.upgrades.v2 import with_moved_notes
from tests.harness import finding, reviews, scenes
from tests.harness.tools import ROOT

TEMPLATES = ROOT / "bot/templates"
RELEASED = json.loads((ROOT / "tests/released_notes.json").read_text())  # each key, with data as it was stored
COMPUTED = {  # how a computed key begins, and how it can end
    "ci.": ["gated", "excused", "cancelled"],
    "halts.": ["merged", "pull_closed", "issue_closed"],
    "stalls.": ["unchanged", "seen"],
    "pulls.waiting_": ["setup", "request", "author"],
}
ADDED_WHEN_SAID = {"review.body": ["in_body"]}


def parsed(path):
    return Environment().parse(path.read_text())


def signature(macro):
    defaults = [Parameter.empty] * (len(macro.args) - len(macro.defaults)) + macro.defaults
    pairs = zip(macro.args, defaults, strict=True)
    return Signature([Parameter(arg.name, Parameter.KEYWORD_ONLY, default=default) for arg, default in pairs])


MACROS = {
    f"{path.stem}.{macro.name}": signature(macro)
    for path in TEMPLATES.glob("notes/*.j2")
    for macro in parsed(path).find_all(nodes.Macro)
    if not macro.name.startswith("_")
}


def fault(key, arguments):
    """`arguments` is None where only the key is known."""
    if key not in MACROS:
        return f"{key}: no such macro"
    try:
        if arguments is not None:
            MACROS[key].bind(**dict.fromkeys([*arguments, *ADDED_WHEN_SAID.get(key, [])]))
    except TypeError as error:
        return f"{key}: {error}"
    return None


def completed(start):
    return [start + end for end in COMPUTED[start]]


def keys_of(node):
    match node:
        case ast.Constant(key):
            return [key]
        case ast.IfExp():
            return keys_of(node.body) + keys_of(node.orelse)
        case ast.JoinedStr([ast.Constant(start), _]) if start in COMPUTED:
            return completed(start)
    return [f"{ast.unparse(node)} (write the key out, or add it to COMPUTED)"]


def spread(name, tree):
    """The keys of the nearest dict above that is assigned to the name in `**name`."""
    above = [each for each in ast.walk(tree) if isinstance(each, ast.Assign) and each.lineno < name.lineno]
    written = [each.value for each in above if ast.unparse(each.targets[0]) == ast.unparse(name)]
    return [key.value for key in max(written, key=lambda each: each.lineno).keys]


def notes_in_python(source):
    tree = ast.parse(source)
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "note":
            names = [name for each in call.keywords for name in ([each.arg] if each.arg else spread(each.value, tree))]
            yield from ((call.lineno, key, names) for key in keys_of(call.args[0]))


def notes_in_template(source):
    for call in Environment().parse(source).find_all(nodes.Call):
        if getattr(call.node, "name", None) == "say" and isinstance(call.args[0], nodes.Dict):
            fields = {pair.key.value: pair.value for pair in call.args[0].items}
            key, data = fields["key"], fields.get("data", nodes.Dict([]))
            names = [pair.key.value for pair in data.items] if isinstance(data, nodes.Dict) else None
            keys = completed(key.nodes[0].value) if isinstance(key, nodes.Concat) else [key.value]
            yield from ((call.lineno, each, names) for each in keys)


@pytest.mark.parametrize(("pattern", "notes_in"), [("*.py", notes_in_python), ("*.j2", notes_in_template)])
def test_every_note_in_the_source_fits_its_macro(pattern, notes_in):
    found = [(path, *each) for path in (ROOT / "bot").rglob(pattern) for each in notes_in(path.read_text())]

    assert found
    assert [f"{path}:{line}: {why}" for path, line, key, names in found if (why := fault(key, names))] == []


@pytest.mark.parametrize(
    ("notes_in", "source", "why"),
    [
        (notes_in_python, "note('halts.canceled', by=1)", "no such macro"),
        (notes_in_python, "note('halts.cancelled')", "missing a required"),
        (notes_in_python, "more = {'by': 1, 'at': 2}\nnote('halts.cancelled', **more)", "unexpected keyword"),
        (notes_in_python, "note(key)", "write the key out"),
        (notes_in_template, "{{ say({'key': 'halts.cancelled', 'data': {} }) }}", "missing a required"),
    ],
)
def test_a_note_that_does_not_fit_is_found(notes_in, source, why):
    [(_, key, names)] = notes_in(source)

    assert why in fault(key, names)


@pytest.fixture(scope="module")
def loops():
    """A halted loop, and for the notes that describe some other state, a loop in that state."""
    unapproved = {"approve": False, "automatic": False}
    fork = scenes.on_a_pull_request(reviews(finding(1)), fork=True).loop
    return {
        "usual": scenes.stalled().loop,
        "pulls.waiting_author": fork,
        "pulls.unreviewed": fork,
        "planning.no_plan": scenes.scene(scenes.IDEA, **unapproved).loop,
        "checks.gates_failed": scenes.step(scenes.scene(automatic=False, verify=lambda files: False), 2).loop,
        "planning.working": scenes.scene(scenes.IDEA, **unapproved).loop,
        "planning.undecided": scenes.scene(scenes.PLAN + scenes.DECISION, **unapproved).loop,
        "planning.quizzing": scenes.saying(scenes.scene(approve=False), "approve").loop,
        "pulls.waiting_setup": scenes.scene(config={"max_round": 3}, **unapproved).loop,
    }


@pytest.mark.parametrize("key", RELEASED)
def test_a_note_that_the_release_stored_still_renders(loops, key):
    added = dict.fromkeys(ADDED_WHEN_SAID.get(key, []), [])
    upgraded = Note(**with_moved_notes({"key": key, "data": RELEASED[key]}))

    assert templates.say(upgraded, loops.get(key, loops["usual"]), **added)
