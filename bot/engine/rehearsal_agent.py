"""Both agents of a rehearsal. Its text is sent to the runner, so it uses only the standard library."""

import json
import sys
from pathlib import Path
from typing import Any

FILE = Path("HUMANIZE_REHEARSAL")  # a `.gitignore` might cover any suffix


def build(order: dict[str, Any]) -> dict[str, Any]:
    FILE.write_text("draft\n" if order["task"] == "build" else "final\n")
    return {
        "objective": "Write the rehearsal's file",
        "target_criteria": order["criteria"],
        "summary": "A script wrote one line.",
        "claims": [{"criterion": id, "evidence": "The file is there."} for id in order["criteria"]],
        "responses": [{"finding": id, "action": "fixed", "note": "It says final."} for id in order["open_findings"]],
    }


def review(order: dict[str, Any]) -> dict[str, Any]:
    text = FILE.read_text()
    criteria = [{"id": id, "status": "MET", "evidence": "The file is there."} for id in order["criteria"]]
    answer: dict[str, Any] = {"summary": "A script read the file.", "criteria": criteria, "findings": []}
    if order["task"] != "code_review":
        return answer | {"verdict": "ADVANCED", "decision": "COMPLETE"}
    if "draft" in text:
        fault = {"priority": 1, "lane": "blocking", "title": "It is a draft", "body": "Make it say final."}
        return answer | {"findings": [fault | {"path": str(FILE), "line": 1}]}
    return answer | {"earlier": [{"id": id, "status": "fixed"} for id in order["open_findings"]]}


if __name__ == "__main__":
    json.dump({"builder": build, "reviewer": review}[sys.argv[1]](json.load(sys.stdin)), sys.stdout)
