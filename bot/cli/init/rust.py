"""Agents cannot install a Rust toolchain, so the workflow installs one that the repository pins."""

import re
from pathlib import Path

_END_OF_STEPS = "\n      # ---- End of your steps. ----"


def with_rust(workflow: str, top: Path) -> str:
    pins = "".join(file.read_text(errors="replace") for file in sorted(top.glob("rust-toolchain*")) if file.is_file())
    channel = re.search(r"""(?m)^\s*(?:channel\s*=\s*["'])?(\w[\w.-]*)(?:["']|\s*$)""", pins)
    step = f"      - run: rustup toolchain install {channel[1]}\n" if channel else ""
    return workflow.replace(_END_OF_STEPS, step + _END_OF_STEPS, 1)
