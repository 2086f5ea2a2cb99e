"""Tells source code that a person must read from data, prose and what a tool writes."""

import re
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

_BY_NAME = GitIgnoreSpec.from_lines(
    [
        *("*.lock", "*.lockfile", "*-lock.json", "*-lock.yaml", "*.lock.json", "*.lock.hcl", "pylock*.toml"),
        *("npm-shrinkwrap.json", "go.sum", "go.work.sum", "Package.resolved", "*.min.js", "*.min.css", "*.map"),
        *("*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*.pb.go", "*.pb.cc", "*.pb.h", "*.g.dart", "*.generated.*"),
        *("*.snap", "*.svg", "*.ipynb", "*.po", "*.pot", "*.pbxproj"),
    ]
)
_SOURCE = re.compile(
    r"\.(py[ix]?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|zig|nim|[ch](pp|xx)?|cc|hh|cuh?|mm?|swift|java|kts?|scala|groovy"
    r"|clj[sc]?|cs|fs|vb|rb|php|p[lm]|lua|r|jl|dart|exs?|erl|hs|mli?|elm|lean|s?v|vhdl?|sol|f(90|95)?|(ba|z)?sh|ps1)",
    re.IGNORECASE,
)
_HEADER = re.compile(rb"@generated\b|generated.{0,200}do not edit|auto-?generated (by|file|from)", re.I | re.DOTALL)
_ATTRIBUTE = re.compile(r"^[ \t]*([^#\s]\S*)[ \t].*?(?<!\S)([-!]?)linguist-(?:generated|vendored)(=false)?", re.M)


def is_source(path: str) -> bool:
    return bool(_SOURCE.fullmatch(PurePosixPath(path).suffix))


def by_name(path: str) -> bool:
    return _BY_NAME.match_file(path)


def by_header(content: bytes) -> bool:
    return bool(_HEADER.search(content[:1000]))


def by_attributes(gitattributes: str) -> GitIgnoreSpec:
    marked = _ATTRIBUTE.findall(gitattributes)
    return GitIgnoreSpec.from_lines(f"!{pattern}" if unset or false else pattern for pattern, unset, false in marked)
