"""GitHub's runners keep Rust in the home folder, which isolation hides. These changes to the workflow show it."""

import re
from pathlib import Path

VARIABLE = "RUSTUP_HOME"
_END_OF_STEPS = "\n      # ---- End of your steps. ----"
_COMMENTED_PATHS = re.compile(r"(?m)^( +)# (read-only: \||  ~/\.cargo/bin|  ~/\.rustup)")


def is_used(top: Path) -> bool:
    return (top / "Cargo.toml").is_file()


def with_rust(workflow: str, top: Path) -> str:
    """Adds a step for Rust to the workflow.

    Agents cannot install a toolchain, so one that the repository pins is installed first.
    """
    pins = "".join(file.read_text(errors="replace") for file in sorted(top.glob("rust-toolchain*")) if file.is_file())
    channel = re.search(r"""(?m)^\s*(?:channel\s*=\s*["'])?(\w[\w.-]*)(?:["']|\s*$)""", pins)
    lines = [f"rustup toolchain install {channel[1]}"] if channel else []
    lines.append(f'echo "{VARIABLE}=$HOME/.rustup" >> "$GITHUB_ENV"')
    step = "      - run: |\n" + "".join(f"          {line}\n" for line in lines)
    return _COMMENTED_PATHS.sub(r"\1\2", workflow).replace(_END_OF_STEPS, step + _END_OF_STEPS, 1)
