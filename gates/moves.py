"""Keeps the released import paths working, by the table in `moves.txt`."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_ROWS = (line.split() for line in Path(__file__).with_name("moves.txt").read_text().splitlines()[1:])
MOVES = {old: new for old, *new in _ROWS}
_MODULES = {old.partition(":")[0] for old in MOVES}
_replaced: dict[Any, Any] = {}


class _Released(ModuleType):
    """A module that reads and writes each name that it has lost where that name is now."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__" and self.__name__ in MOVES:
            return [each for new in MOVES[self.__name__] for each in vars(import_module(new)) if each[0] != "_"]
        if home := self._home(name):
            return getattr(*home)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self) and (home := self._home(name)):
            _replaced.setdefault(home, getattr(*home))
            setattr(*home, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        """Undoes a write, which is how `mock.patch` ends."""
        if (home := self._home(name)) and home in _replaced:
            setattr(*home, _replaced.pop(home))
        else:
            super().__delattr__(name)

    def _home(self, name: str) -> tuple[ModuleType, str] | None:
        if name.startswith("__") or any(Path(each, f"{name}.py").exists() for each in vars(self).get("__path__", ())):
            return None  # the import system's own questions
        for new in MOVES.get(f"{self.__name__}:{name}") or MOVES.get(self.__name__, []):
            path, _, renamed = new.partition(":")
            if (renamed or name) in vars(found := import_module(path)):
                return found, renamed or name
        return None


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Released(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if self.path:  # a module that is gone has no code of its own
            super().exec_module(module)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _MODULES:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None, is_package=True)
        spec.loader = _Loader(name, spec.origin or "")
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder())
