"""Runs the sandbox's dispatched workflows under nektos act, on this host, so that the YAML itself is what runs."""

import os
import pwd
import re
import shutil
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import pytest
import yaml

from bot.sandbox.runner.runner import identity
from tests.harness.tools import ROOT, installed

_REGISTRY_SETTINGS = re.compile(r"PIP_.*|NPM_CONFIG_.*|SSL_CERT_.*|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY", re.I)
_CONTEXT = (
    "GITHUB_API_URL",
    "GITHUB_SERVER_URL",
    "GITHUB_REPOSITORY",
    "GITHUB_RUN_ID",
    "GITHUB_RUN_ATTEMPT",
    "GITHUB_REF",
)
# As on GitHub, the runner's user is not root but has sudo. That rule exists only in act's own mount namespace.
_SUDOERS = "Defaults !fqdn, !syslog, !pam_session, !pam_acct_mgmt\nnobody ALL=(root) NOPASSWD: ALL\n"
_AS_RUNNER = 'mount --bind "$0" /etc/sudoers && exec setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"'
# For each remote action, the inputs that the real one has and we may use, and what its stand-in does.
_STAND_INS = {
    "actions/upload-artifact": (
        ["name", "path", "if-no-files-found", "overwrite", "retention-days"],
        'if [ -n "$(ls "$FOLDER")" ]; then cp -rT "$FOLDER" "$ARTIFACTS/${{ inputs.name }}"; fi',
    ),
    "actions/download-artifact": (
        ["pattern", "path", "merge-multiple"],
        'find "$ARTIFACTS" -name "${{ inputs.pattern }}" -exec cp -rT {} "$FOLDER" ";"',
    ),
}


def known_to_tools(workflow):
    """act and actionlint do not know `cache-mode` or a group's `queue` yet, nor act an Environment's `deployment`."""
    return re.sub(r"(?m)^ *(cache-mode: none|queue: max|deployment: false)\n", "", workflow)


def registry_settings():
    return {name: value for name, value in os.environ.items() if _REGISTRY_SETTINGS.fullmatch(name)}


class UnderAct:
    """A launcher. act runs both jobs at once, so `work` starts it and `deliver` only repeats its verdict."""

    def __init__(self, world):
        if not shutil.which("sudo"):
            pytest.skip("needs sudo, which .ci/install-tools installs")
        self.program, self.runner = installed("conda/bin/act"), world.runner
        self.folder = Path(world.cleanup.enter_context(tempfile.TemporaryDirectory()))  # pytest's own is private
        self.folder.chmod(0o755)
        (self.folder / "sudoers").write_text(_SUDOERS)
        self.variables, self.logs, self.seconds, self._exit_codes = {}, [], [], {}
        for name in ("action", "bot", "gates", "workflows"):
            shutil.copytree(ROOT / name, self.folder / "ours" / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "action.yml", self.folder / "ours")
        self.actions = {"sandbox/humanize-bot@local": self.folder / "ours"} | dict(self._stand_ins())

    def __call__(self, launch):
        if launch.name != "deliver":
            started = time.monotonic()
            self._exit_codes[launch.run.folder] = self._run(launch)
            self.seconds.append((launch.name, time.monotonic() - started))
        return self._exit_codes[launch.run.folder]

    def _run(self, launch):
        home = self.folder / launch.env["GITHUB_RUN_ID"]
        for folder in (home, home / "artifacts", home / "workspace"):
            folder.mkdir()
            os.chown(folder, pwd.getpwnam("nobody").pw_uid, -1)
        (home / "humanize.yml").write_text(known_to_tools(launch.run.workflow.text))
        shutil.copy(launch.env["GITHUB_EVENT_PATH"], home / "event.json")
        argv = ["unshare", "--mount", "--propagation=private", "sh", "-c", _AS_RUNNER, self.folder / "sudoers"]
        argv += [self.program, launch.env["GITHUB_EVENT_NAME"], "-W", home / "humanize.yml", "-e", home / "event.json"]
        argv += [f"--platform=ubuntu-{each}=-self-hosted" for each in ("latest", "24.04", "slim")]
        argv += ["--actor", launch.env["GITHUB_ACTOR"], "--action-offline-mode", "--no-cache-server"]
        argv += ["--container-daemon-socket", "-", "--artifact-server-addr", "127.0.0.1", *self._givens(launch, home)]
        own = {"HOME": str(home), "ACT_DISABLE_VERSION_CHECK": "1", "DOCKER_HOST": f"unix://{home}/none"}
        env = self.runner.env | registry_settings() | own
        done = subprocess.run(argv, cwd=home / "workspace", env=env, capture_output=True)
        self.logs.append((done.stdout + done.stderr).decode(errors="replace"))
        print(self.logs[-1])
        if (result := home / "artifacts/humanize-result").is_dir():
            shutil.copytree(result, launch.run.folder / "result")
        return done.returncode

    def _givens(self, launch, home):
        request_token = uuid.uuid4().hex
        run, job = launch.run, "deliver" if launch.name == "work" else launch.name
        if job not in run.jobs:  # act runs it too, before the sandbox would start it
            run.jobs[job] = run.jobs[launch.name] | {"id": self.runner.hub.new_id(), "name": job}
        self.runner.identities[request_token] = identity(run, job)
        env = {name: launch.env[name] for name in _CONTEXT} | {
            "ARTIFACTS": home / "artifacts",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{launch.env['GITHUB_API_URL']}/_oidc/token?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": request_token,
        }
        secrets = self.runner.secrets | {"GITHUB_TOKEN": launch.env["HUMANIZE_GITHUB_TOKEN"]}
        settings = self.runner.hub.settings[launch.run.repo.id]
        secrets |= settings.environment(launch.run.workflow.environment(launch.name)).secrets
        flags = {"--env": env, "--secret": secrets, "--var": self.variables, "--local-repository": self.actions}
        return [f"{flag}={name}={value}" for flag, pairs in flags.items() for name, value in pairs.items()]

    def _stand_ins(self):
        for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]:
            if name := step.get("uses", "").partition("@")[0]:
                inputs, script = _STAND_INS[name]
                assert set(step["with"]) <= set(inputs)
                steps = [{"shell": "bash", "env": {"FOLDER": "${{ inputs.path }}"}, "run": script}]
                action = {"inputs": {each: {} for each in inputs}, "runs": {"using": "composite", "steps": steps}}
                (self.folder / name).mkdir(parents=True, exist_ok=True)
                (self.folder / name / "action.yml").write_text(yaml.safe_dump(action))
                yield step["uses"], self.folder / name
