"""Tells files that a tool writes from files that a person must read."""

import re

from pathspec import GitIgnoreSpec

_BY_NAME = GitIgnoreSpec.from_lines(
    [
        *("*.lock", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json", "*.lock.hcl", "pylock*.toml"),
        *("npm-shrinkwrap.json", "go.sum", "go.work.sum", "Package.resolved", "*.min.js", "*.min.css", "*.map"),
        *("*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*.pb.go", "*.pb.cc", "*.pb.h", "*.g.dart", "*.generated.*"),
        *("*.snap", "*.svg", "*.ipynb", "*.po", "*.pot", "*.pbxproj"),
    ]
)
_HEADER = re.compile(rb"@generated\b|generated.{0,200}do not edit|auto-?generated (by|file)", re.I | re.DOTALL)
_ATTRIBUTE = re.compile(r"^[ \t]*([^#\s]\S*)[ \t].*?(?<!\S)([-!]?)linguist-(?:generated|vendored)(=false)?", re.M)


def by_name(path: str) -> bool:
    return _BY_NAME.match_file(path)


def by_header(content: bytes) -> bool:
    return bool(_HEADER.search(content[:1000]))


def by_attributes(gitattributes: str) -> GitIgnoreSpec:
    marked = _ATTRIBUTE.findall(gitattributes)
    return GitIgnoreSpec.from_lines(f"!{pattern}" if unset or false else pattern for pattern, unset, false in marked)
