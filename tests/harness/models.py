"""A scripted model service on loopback, for the real agent CLIs. It plays the same acts as the `command` agents."""

import json
import os
import re
import shlex
import shutil
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Lock, Thread

import pytest

from bot.store import orders
from gates.protocol.tasks import TASKS
from tests.harness.acts import answer_of, files_of
from tests.harness.dialects import DIALECTS, STREAM, error, text_of
from tests.harness.tools import installed

KEYS = {"anthropic": "dummy-anthropic", "openai": "dummy-openai", "google": "dummy-google", "chat": "dummy-chat"}
SECRETS = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "google": "GEMINI_API_KEY"}
RETIRED_FOR_LOGINS = ("gpt-5.5", "gpt-5.4-mini")
WARNING = "# Your turn is about to end\n"
LOOK = "git diff --stat refs/humanize/base...HEAD"
FOLLOW_UPS = ("# Your last try\n", "# Your answer could not be read\n")  # each is met with the act's `on_retry`


def cli_path(*names):
    """A PATH on which the project's own copies of these CLIs come first."""
    [folder] = {installed(f"npm/node_modules/.bin/{name}").parent for name in names}
    node = shutil.which("node") or pytest.skip("needs Node")
    return os.pathsep.join([str(folder), str(Path(node).parent), "/usr/bin", "/bin"])


@dataclass
class Call:
    vendor: str
    headers: dict
    body: dict

    @property
    def text(self):
        return text_of(self.body)

    def shell(self, dialect, command):
        """OpenCode offers its own tool over every API."""
        offers_bash = '"name": "bash"' in json.dumps(self.body.get("tools"))
        return ("bash", {"command": command}) if offers_bash else dialect.shell(command)


class Models:
    def __init__(self, script, open_orders):
        self.script, self.open_orders = script, open_orders
        self.keys = dict(KEYS)
        self.tokens = (1000, 100)  # in and out, for each reply
        self.calls = []
        self.looks = True  # if not, it answers with no command of its own
        self.heeds = False  # if so, it answers as soon as it is warned that its turn is about to end
        self.retired = set()  # models that are refused
        self.is_down = lambda: False  # while so, each reply is an overload: by turns a 529, and one inside a 200
        self.called_home = []  # what a CLI asked of this service as its HTTPS proxy
        self._act = None
        self.errors = deque()  # (status, body, headers), served before anything else
        self.first_steps = []  # (tool, input) pairs that the next conversation opens with
        self._steps = []  # for each conversation, and for each follow-up in one
        self._follow_ups = []  # how many the conversation held when those steps were planned
        self._lock = Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.models = self
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @classmethod
    def behind(cls, story, *clis):
        """Gives the story's jobs the real CLIs, dummy keys, and this service as every vendor's address."""

        def open_orders():
            ids = story.loop.turns
            with story.world.store_of(story.repo).begin() as db:
                return [orders.body(db, id) for id in ids if orders.status(db, id)]

        runner, path = story.world.runner, cli_path(*clis)
        models = cls(story.agents, open_orders)
        story.world.cleanup.callback(models.stop)
        runner.env["PATH"], runner.action_inputs["model-url"] = path, models.url
        runner.secrets |= {name: KEYS[vendor] for vendor, name in SECRETS.items()}
        runner.secrets |= dict.fromkeys(("HUMANIZE_BUILDER_KEY", "HUMANIZE_REVIEWER_KEY"), KEYS["chat"])
        return models

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def heard(self, vendor=None):
        return "\n".join(call.text for call in self.calls if vendor in (None, call.vendor))

    def respond(self, path, headers, body):
        if path == "/v1/alpha/search":
            return self._search(headers, body)
        dialect = next((each for each in DIALECTS if re.fullmatch(each.path, path)), None)
        if dialect is None:
            return 404, error("not_found_error", path), {}
        call = Call(dialect.name, headers, body)
        self.calls.append(call)
        if dialect.key(headers) != self.keys[dialect.name]:
            return 401, error("authentication_error", f"Invalid key: {dialect.key(headers)}"), {}
        if problems := dialect.problems(body, headers):
            return 400, error("invalid_request_error", "; ".join(problems)), {}
        model = body.get("model") or re.search(r"models/([^:]+)", path)[1]
        if model in self.retired:
            return dialect.no_such_model(model)
        if model in RETIRED_FOR_LOGINS and "chatgpt-account-id" in headers:
            words = f"The '{model}' model is not supported when using Codex with a ChatGPT account."
            return 400, json.dumps({"detail": words}), {}
        if self.is_down():
            refusal = 529, error("overloaded_error", "Overloaded"), {"retry-after": "1"}
            return refusal if len(self.calls) % 2 else dialect.overloaded()
        if self.errors:
            return self.errors.popleft()
        if path.endswith(":generateContent"):  # a side call of Gemini's, such as its search
            return 200, dialect.reply(body, "", None, "FOUND", self.tokens).removeprefix("data: "), {}
        with self._lock:
            step = self._next_step(dialect, call)
        reply = dialect.reply(body, *step, self.tokens)
        return 200, reply, STREAM

    def _search(self, headers, body):
        """Codex's web search is a request of its own, and its reply has no counts."""
        if headers.get("authorization") != f"Bearer {self.keys['openai']}":
            return 401, error("authentication_error", "Invalid key"), {}
        return 200, json.dumps({"encrypted_output": "sealed", "output": f"FOUND {text_of(body['commands'])}"}), {}

    def _next_step(self, dialect, call):
        """A tool call's id says which conversation it is in, and how far along."""
        seen = [(int(number), int(step) + 1) for number, step in re.findall(r"step_(\d+)_(\d+)", call.text)]
        number, step = max(seen, default=(None, 0))
        follow_ups = sum(map(call.text.count, FOLLOW_UPS))
        if number is None or follow_ups > self._follow_ups[number]:
            self._steps.append(self._plan(dialect, call))
            self._follow_ups.append(follow_ups)
            number, step = len(self._steps) - 1, 0
        steps = self._steps[number]
        step = len(steps) if self.heeds and WARNING in call.text else step
        id, (tool, content) = f"step_{number}_{step}", steps[min(step, len(steps) - 1)]
        return id, tool, content | {"description": id} if tool == "bash" else content  # Google's SDK drops the id

    def _plan(self, dialect, call):
        in_prompt = re.search(r"JSON Schema:\n(\{.*\})", call.text)
        request = self._request(call.text, dialect.schema(call.body) or (json.loads(in_prompt[1]) if in_prompt else {}))
        if request["task"] == "probe":
            return [dialect.answer('{"ready": true}', call.body)]
        mends = FOLLOW_UPS[1] in call.text  # it is no new turn, so it takes no act from the script
        act = self._act = (self._act.on_retry or self._act) if mends else self.script.act_for(request)
        steps, self.first_steps = self.first_steps, []
        commands = [_writing(path, text) for path, text in files_of(act, request).items()]
        commands += (
            [act.shell] if act.shell else [LOOK] * (request["task"] in TASKS and TASKS[request["task"]].verifies)
        )
        steps += [] if mends or not self.looks else [call.shell(dialect, command) for command in commands]
        answer = json.dumps(answer_of(act, request)) if act.stdout is None else act.stdout
        return [*steps, dialect.answer(answer, call.body)]

    def _request(self, text, schema):
        """What a `command` agent would have been sent. A conversation that no order began is a side question."""
        request = {"prompt": text, "schema": schema, "round": 0, "criteria": [], "open_findings": []}
        for order in self.open_orders():
            if order.prompt.strip() and order.prompt.strip() in text.replace(r"\@", "@"):
                return request | order.model_dump(include={"task", "round", "criteria", "open_findings"})
        return request | {"task": "aside"}


def _writing(path, text):
    target = shlex.quote(path)
    return (
        f"rm -f {target}"
        if text is None
        else f"mkdir -p ./$(dirname {target}) && printf %s {shlex.quote(text)} >{target}"
    )


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, text, extra = self.server.models.respond(self.path, headers, body)
        self.send_response(status)
        for name, value in ({"content-type": "application/json"} | extra).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_CONNECT(self):
        self.server.models.called_home.append(self.path)
        self.send_error(403)

    def log_message(self, *_):
        pass
