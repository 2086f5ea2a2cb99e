"""Stands where the reviewer would in the arm `alone`. It reads no code, and takes the builder's word."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    order, claimed = json.load(sys.stdin), json.loads(Path(sys.argv[1]).read_text())
    criteria = [{"id": id, "status": "MET" if id in claimed else "NOT_MET"} for id in order["criteria"]]
    answer = {"summary": sys.argv[2], "criteria": criteria, "findings": []}
    json.dump(answer | {"verdict": "ADVANCED", "decision": "CONTINUE"}, sys.stdout)
