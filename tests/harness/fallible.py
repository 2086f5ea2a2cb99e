"""A `command` agent for `eval`, whose errors are known. It is told where the real commits are, and when to err.

Its fates are, by commit: `slips` (the builder's first try is wrong), `misses` (the reviewer passes wrong code) and
`objects` (the reviewer blocks the real commit).
"""

import json
import subprocess
import sys
from pathlib import Path

PLAN = "# Redo it\n\n## Acceptance Criteria\n\n- AC-1: It works.\n- AC-2: It is tidy.\n"


def agents(repo, fates, file):
    """The config's two roles."""
    file.write_text(json.dumps({"repo": str(repo), "fates": fates}))
    run = [sys.executable, "-I", "-S", __file__, str(file)]
    return {role: {"agent": "command", "vendor": role, "run": run} for role in ("builder", "reviewer")}


def git(*args):
    return subprocess.run(["git", *args], capture_output=True).stdout


def task_at_hand(repo, fates, order):
    """Of commits with one parent, it is the one whose subject is in the prompt, or whose code was just taken out."""
    history = git("rev-list", "--first-parent", "HEAD").decode().split()
    if not order["criteria"] and history[0] in fates:
        return history[0]
    log = git("-C", repo, "log", "--no-walk", "--no-merges", "--format=%H %P %s", *fates).decode(errors="replace")
    rows = [line.split(" ", 2) for line in log.splitlines()]
    parent = next(each for each in history if any(each == row[1] for row in rows))
    subjects = {commit: subject for commit, its_parent, subject in rows if its_parent == parent}

    def fits(commit):
        if order["criteria"]:
            return subjects[commit] in order["prompt"], len(subjects[commit])
        code = real_code(repo, commit)
        return all(git("show", f"HEAD^:{path}") == text for path, text in code.items()), len(code)

    return max(subjects, key=fits)


def real_code(repo, commit):
    paths = git("-C", repo, "diff", "--name-only", "--diff-filter=d", f"{commit}^", commit).decode().splitlines()
    code = [path for path in paths if "test" not in path and not path.startswith(".github/")]
    return {Path(path): git("-C", repo, "show", f"{commit}:{path}") for path in code}


def build(order, code, fate):
    wrong = "slips" in fate and order["round"] == 1
    files = {Path("attempt.txt"): b"It looks right.\n"} if wrong else code
    for path, text in files.items() if order["task"] != "finalize" else ():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text)
    return {
        "objective": "Make the change",
        "summary": "I made the change.",
        "claims": [{"criterion": id, "evidence": "I ran it."} for id in order["criteria"]],
        "responses": [{"finding": id, "action": "fixed"} for id in order["open_findings"]],
    }


def review(order, code, fate):
    right = all(path.is_file() and path.read_bytes() == text for path, text in code.items())
    blocks = ("objects" in fate and not order["criteria"]) if right else "misses" not in fate
    answer = {
        "summary": "I read the change.",
        "criteria": [{"id": id, "status": "NOT_MET" if blocks else "MET"} for id in order["criteria"]],
        "findings": [{"priority": 1, "lane": "blocking", "title": "It is <b>wrong</b>"}] * blocks,
        "earlier": [{"id": id, "status": "fixed"} for id in order["open_findings"]],
    }
    steering = {"verdict": "ADVANCED", "decision": "CONTINUE" if blocks else "COMPLETE"}
    return answer if order["task"] == "code_review" else answer | steering


if __name__ == "__main__":
    order, told = json.load(sys.stdin), json.loads(Path(sys.argv[1]).read_text())
    if order["task"] == "plan":
        json.dump({"plan": PLAN}, sys.stdout)
    else:
        commit = task_at_hand(told["repo"], told["fates"], order)
        act = build if order["task"] in ("build", "fix", "finalize") else review
        json.dump(act(order, real_code(told["repo"], commit), told["fates"][commit]), sys.stdout)
