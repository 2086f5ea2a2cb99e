"""Holds what people and agents read against the files in `tests/snapshots/`, so that a change is seen in review."""

import difflib
import os

from tests.harness.tools import ROOT

FOLDER = ROOT / "tests/snapshots"
REWRITE = "HUMANIZE_TEST_REWRITE"


def assert_snapshot(subject, texts):
    """`texts` maps a title to what is read."""
    path = FOLDER / f"{subject}.txt"
    new = "\n".join(f"======== {title}\n\n{text}\n" for title, text in texts.items())
    if os.environ.get(REWRITE):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(new, encoding="utf-8")
    old = path.read_text(encoding="utf-8") if path.exists() else ""
    change = "\n".join(difflib.unified_diff(old.split("\n"), new.split("\n"), path.name, "now", lineterm=""))
    if change:
        raise AssertionError(f"The wording changed. If you meant it, run this test with {REWRITE}=1.\n{change}")
