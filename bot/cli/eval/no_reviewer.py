"""Stands where the reviewer would in the arm `alone`. It reads no code, and takes the builder's word."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    order, claimed = json.load(sys.stdin), json.loads(Path(sys.argv[1]).read_text())
    criteria = [{"id": id, "status": "MET" if id in claimed else "NOT_MET"} for id in order["criteria"]]
    answer = {"summary": sys.argv[2], "criteria": criteria, "findings": []}
    is_done = set(order["criteria"]) <= set(claimed)  # only a part of a series gets this far
    if order["task"] != "code_review":
        answer |= {"verdict": "ADVANCED", "decision": "COMPLETE" if is_done else "CONTINUE"}
    json.dump(answer, sys.stdout)
