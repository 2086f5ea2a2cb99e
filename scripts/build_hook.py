"""Has a built package know its own repository and commit, and carry all that `setup` needs to publish it."""

import runpy
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Origin(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":  # it runs from the checkout, and asks git
            return
        root, added = Path(self.root), build_data["force_include"]
        origin = runpy.run_path(str(root / "bot/origin.py"))
        if pin := origin["of_checkout"](root):  # a source archive has the record already
            self._folder = TemporaryDirectory()
            record = Path(self._folder.name, "origin.txt")
            record.write_text(pin, encoding="utf-8")
            added[str(record)] = origin["RECORD"]
        if self.target_name == "wheel":
            added.update({str(root / name): f"{origin['BUILT']}/{name}" for name in origin["TOP_FILES"]})
