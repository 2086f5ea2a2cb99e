"""Follows docs/server.md and then the tutorial, with their own commands, to a merged pull request."""

import json
import re
import shlex
import time
from base64 import b64encode

import pytest
import yaml

from bot.sandbox.people.person import Person
from bot.sandbox.state.model import Token
from tests.harness import builds
from tests.harness.agents import Agents
from tests.harness.browser import browser_page
from tests.harness.newcomer import Newcomer
from tests.harness.tools import ROOT

pytestmark = pytest.mark.server_only("the server's setup page")

STEP = re.compile(r"\n## (?:\d\. |Hosting)")
SERVER, TUTORIAL = (STEP.split((ROOT / f"docs/{name}.md").read_text()) for name in ("server", "tutorial"))


def block(section, language="sh"):
    return "".join(re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL))


class Reader(Newcomer):
    """Types the page's commands, with their own values for its examples. `gh` acts on the sandbox."""

    def __init__(self, shell):
        super().__init__(shell)
        self.person = Person(self.hub, self.repo, "you", "admin")
        self.printed = ""

    def commands(self, section):
        own = {
            "8000": self.port,
            "https://bot.example.com": self.url,
            "123456": self.hub.app.id,
            "OWNER/humanize-bot@SHA": "example/humanize-bot@" + "a" * 40,
        }
        return [[str(own.get(word, word)) for word in shlex.split(line)] for line in block(section).splitlines()]

    def clones(self):
        permissions = {"contents": "write", "workflows": "write"}
        token = self.hub.mint(Token(self.person.user, permissions, None, self.repo.installation, float("inf")))
        self.shell.git("init", "--quiet", "--initial-branch=main")
        self.shell.git("remote", "add", "origin", f"{self.sandbox.url}/{self.repo.name}.git")
        basic = b64encode(f"you:{token}".encode()).decode()
        self.shell.git("config", "http.extraHeader", f"Authorization: Basic {basic}")

    def types(self, *commands):
        for argv in commands:
            if argv[0] == "gh":
                self._gh(argv[1:])
            else:
                done = self.shell.run(*argv)
                assert done.returncode == 0, f"{argv}\n{done.stdout}{done.stderr}"
                self.printed += done.stdout

    def sees(self, words):
        self.until(lambda: any(words in comment["body"] for comment in self.repo.comments))

    def _gh(self, argv):
        match argv:
            case ["secret", "set", name]:
                assert f"secrets.{name}" in self._text(".github/workflows/humanize.yml")
            case ["label", "create", name]:
                self.repo.labels.add(name)
            case ["api", "repos/{owner}/{repo}/rulesets", "--input", file]:
                self.repo.rules["main"] = json.loads(self._text(file))["rules"]
            case ["issue", "create", "--title", title, "--body-file", file, "--label", label]:
                self.person.label(self.person.open_issue(title, self._text(file)), label)
            case ["issue", "comment", number, "--body", body]:
                time.sleep(1)  # to read what is being approved
                self.person.comment(int(number), body)
            case ["pr", "merge", branch, "--merge"]:
                self.person.merge(next(n for n, pull in self.repo.pulls.items() if pull["head"]["ref"] == branch))
            case _:
                pytest.fail(f"The page has a command that this test does not know: gh {argv}")

    def _text(self, file):
        return (self.shell.folder / file).read_text()


def test_the_setup_page_leads_from_an_empty_repository_to_a_merged_pull_request(shell):
    with browser_page() as page:
        you = Reader(shell)
        you.creates_the_app(page, you.serve(*you.commands(SERVER[0])[0]))
        you.installs_the_app(page)
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    agents.on("build", builds({"slug.py": "slugify = str.lower\n"}))

    you.clones()
    init, *publish = you.commands(SERVER[2])
    you.types(init)
    config = yaml.safe_load((shell.folder / ".github/humanize.yml").read_text())
    config |= {"builder": agents.config("one"), "reviewer": agents.config("other"), "verify": ["test -d .github"]}
    shell.write({".github/humanize.yml": yaml.safe_dump(config), "plan.md": block(TUTORIAL[2], "markdown")})
    you.types(*publish, *you.commands(SERVER[3]), *you.commands(SERVER[4]))
    assert "reviewer: `test -d .github` passes." in you.printed

    you.types(*you.commands(TUTORIAL[2]))
    you.sees("Waiting for approval")
    you.types(*you.commands(TUTORIAL[3]))
    you.sees("**Complete.**")
    you.types(*you.commands(TUTORIAL[4]))

    assert you.repo.git.read("main", "slug.py") == b"slugify = str.lower\n"
    assert you.repo.issues[1]["state"] == "closed"
