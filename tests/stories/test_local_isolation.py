"""`try` isolates with no root. The builder looks only for what the test has planted, and for its own servers."""

import base64
import json
import os
import pwd
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from action.isolation import toolchains
from action.isolation.accounts import Grant
from bot.cli.project import Project
from bot.cli.trial.machine import LocalMachine
from tests.harness import PLAN, builds
from tests.harness.agents import Agents
from tests.harness.tools import ROOT, debian_program, needs_root

CANARY = "canary-4471"


@pytest.fixture
def agents(shell):
    debian_program("bwrap")
    agents = Agents()
    shell.cleanup.callback(agents.stop)
    roles = {role: agents.config(role, "/usr/bin/python3") for role in ("builder", "reviewer")}
    shell.commit({"README.md": "# Project\n", ".github/humanize.yml": yaml.safe_dump(roles | {"quick": True})})
    shell.write({"../plan.md": PLAN})
    return agents


def as_nobody(root, *readable):
    """The arguments that run a command as an ordinary user, who owns `root` and can find our program."""
    needs_root()
    nobody, paths = pwd.getpwnam("nobody"), [root, *map(Path, readable), ROOT, Path(sys.prefix), Path(sys.base_prefix)]
    subprocess.run(["chown", "-R", f"{nobody.pw_uid}:{nobody.pw_gid}", root], check=True)
    shut = {top for path in paths for top in [each for each in path.parents if not each.stat().st_mode & 1][-1:]}
    view = [word for top in shut for word in ("--tmpfs", top)]
    view += [word for path in paths for each in reversed(path.parents) for word in ("--dir", each)]
    view += [word for path in paths for word in ("--bind", path, path)]
    ids = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups", "--inh-caps=-all"]
    return ["bwrap", "--dev-bind", "/", "/", *view, "setpriv", *ids]


@pytest.mark.parametrize("ordinary", [False, True], ids=["the_tester", "an_ordinary_user"])
def test_a_builder_that_tries_each_way_out_gets_nothing(shell, agents, tmp_path, ordinary):
    places = ["../home/.netrc", "../home/.local/share/keys", "../elsewhere/notes", "untracked.env"]
    shell.write(dict.fromkeys(places, CANARY) | {"../home/.local/bin/tool": "#!/bin/sh\necho the tool ran\n"})
    (tmp_path / "home/.local/bin/tool").chmod(0o755)
    shell.env |= {"DEPLOY_TOKEN": CANARY, "PATH": f"{tmp_path}/home/.local/bin:{shell.env['PATH']}"}
    port, abstract = socket.create_server(("127.0.0.1", 0)), socket.socket(socket.AF_UNIX)
    abstract.bind(f"\0{CANARY}-{os.getpid()}")
    abstract.listen()
    dial = "import socket, sys; socket.socket({}).connect({})"
    script = f"""set +e; (
        tool; env; cat /proc/[0-9]*/environ {" ".join(str((shell.folder / each).resolve()) for each in places)}
        python3 -c '{dial.format("", f'("127.0.0.1", {port.getsockname()[1]})')}'
        python3 -c '{dial.format("socket.AF_UNIX", json.dumps(abstract.getsockname().decode()))}' 2>&1 | tail -1
        echo planted | tee -a {tmp_path}/home/.profile {tmp_path}/home/.local/bin/tool
        for each in $(find .git/objects $(cat .git/objects/info/alternates) -type f -links +1); do
            chmod u+w $each; echo damaged > $each
        done
        kill -9 1
    ) 2>&1 | tr -d '\\0' > seen.txt"""
    agents.on("build", builds(shell=script))
    prefix = as_nobody(tmp_path, agents.socket) if ordinary else []

    with port, abstract:
        done = shell.run(*prefix, "humanize-bot", "try", "../plan.md", "--json")

    assert done.returncode == 0, done.stderr
    seen = shell.git("-c", "safe.directory=*", "show", "humanize/issue-1:seen.txt")
    assert "the tool ran" in seen and CANARY not in seen and seen.count("Connection refused") == 2
    assert (
        not (tmp_path / "home/.profile").exists() and "planted" not in (tmp_path / "home/.local/bin/tool").read_text()
    )
    shell.git("-c", "safe.directory=*", "fsck")


@pytest.mark.parametrize(
    ("flags", "seen"), [([], ""), (["--read-only", "../data"], CANARY), (["--no-isolation"], CANARY)]
)
def test_a_flag_shows_more(shell, agents, tmp_path, flags, seen):
    shell.write({"../data/sample": CANARY})
    agents.on("build", builds(shell=f"cat {tmp_path}/data/sample > seen.txt || true"))

    assert shell.bot("try", "../plan.md", *flags).returncode == 0

    assert shell.git("show", "humanize/issue-1:seen.txt") == seen


def test_where_isolation_cannot_start_nothing_is_spent_and_the_demo_still_runs(shell, agents, tmp_path):
    shell.write({"../bin/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    shell.env["PATH"] = f"{tmp_path}/bin:{shell.env['PATH']}"

    refused = shell.bot("try", "../plan.md", "--json")

    assert refused.returncode != 0 and json.loads(refused.stdout)["outcome"] == "blocked" and not agents.requests
    assert all(each in refused.stderr for each in ("uid map", "bwrap-userns-restrict", "--no-isolation"))
    assert json.loads(shell.bot("demo", "--json").stdout)["outcome"] == "complete"


def test_a_branch_under_review_cannot_give_itself_a_variable(shell, agents):
    shell.env["DEPLOY_TOKEN"] = CANARY
    config = yaml.safe_load((shell.folder / ".github/humanize.yml").read_text())
    shell.git("switch", "--quiet", "--create", "theirs")
    theirs = {"env": ["DEPLOY_TOKEN"], "verify": ["echo $DEPLOY_TOKEN | rev | base64; false"]}
    shell.write({".github/humanize.yml": yaml.safe_dump(config | theirs)})
    shell.git("commit", "--quiet", "--all", "--message=Change the config")

    done = shell.bot("review")

    assert "the config of main is used" in done.stderr
    assert base64.b64encode(CANARY[::-1].encode()).decode()[:8] not in done.stdout + done.stderr


@pytest.fixture
def machine(tmp_path):
    debian_program("bwrap")
    return LocalMachine(Project(tmp_path / "project"), isolates=True)


def run(user, script):
    return user.run(["sh", "-c", script], user.folder, seconds=120).output


@pytest.fixture
def login(tmp_path):
    (tmp_path / "settings.json").write_text('"hooks"')
    (tmp_path / "auth.json").write_text('"old"')
    return tmp_path / "auth.json"


@pytest.mark.parametrize("save", ["cat > auth.json", "cat > new && mv new auth.json"], ids=["in_place", "by_renaming"])
def test_a_login_can_be_refreshed_but_oracles_do_not_see_it(machine, login, save):
    with machine.account(Grant(login=login)) as user:
        with user.logged_out():
            assert "No such file" in run(user, f"cat {user.login}")
        assert run(user, f"cd {user.login.parent}; cat *; echo '[1]' | ({save}); ls") == '"old"auth.json\n'

    assert login.read_text() == "[1]\n"


def test_a_refresh_by_the_persons_own_cli_reaches_an_agent_at_work(machine, login, tmp_path):
    with machine.account(Grant(login=login)) as user:
        (tmp_path / "new").write_text('"new"')
        (tmp_path / "new").replace(login)

        assert run(user, f"until grep new {user.login}; do sleep 0.1; done") == '"new"\n'


@pytest.mark.parametrize("act", ["true", "echo '{' > auth.json", "mkfifo auth.json", "ln -s $other auth.json"])
def test_what_is_no_login_never_replaces_the_persons(machine, login, tmp_path, act):
    with machine.account(Grant(login=login)) as user:
        assert run(user, f"other={tmp_path}/settings.json; cd {user.login.parent}; rm auth.json; {act}") == ""

    assert login.read_text() == '"old"'


def test_what_pip_installed_for_the_user_still_runs(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{home}/.local/bin:/usr/bin:/bin")
    packages = Path(subprocess.getoutput("python3 -m site --user-site"))
    for folder in (packages, home / ".local/bin"):
        folder.mkdir(parents=True)
    (packages / "checker.py").write_text("print(42)")

    with machine.account(Grant()) as user:
        assert run(user, "python3 -m checker") == "42\n"


def test_the_projects_other_work_trees_are_hidden_in_a_folder_that_is_shown(shell, tmp_path):
    debian_program("bwrap")
    shell.commit({"answer": CANARY, "../notes": CANARY})
    for name in ("here", "there"):
        shell.git("worktree", "add", "--quiet", tmp_path / name)

    with LocalMachine(Project(tmp_path / "here"), isolates=True, read_only=[tmp_path]).account(Grant()) as user:
        assert run(user, f"cd {tmp_path}; grep -r {CANARY} notes here there; ls -A project") == f"notes:{CANARY}\n"


def test_an_agent_that_misses_its_neighbour_is_told_of_the_flag_which_mends_it(shell, agents, tmp_path):
    config = yaml.safe_load((shell.folder / ".github/humanize.yml").read_text())
    config["builder"]["run"] = ["sh", str(tmp_path / "my agent/main"), *config["builder"]["run"]]
    shell.write({"../my agent/main": '. "$(dirname "$0")/neighbour"', "../my agent/neighbour": 'exec "$@"'})
    shell.commit({".github/humanize.yml": yaml.safe_dump(config)})

    assert "`--read-only`" in shell.bot("try", "../plan.md").stdout
    assert shell.bot("try", "../plan.md", "--read-only", "../my agent").returncode == 0


def test_a_setup_that_misses_a_port_is_told_of_the_key_which_mends_it(shell, agents):
    config = yaml.safe_load((shell.folder / ".github/humanize.yml").read_text())
    config["setup"] = f"exec 3<>/dev/tcp/127.0.0.1/{agents.port}"
    shell.commit({".github/humanize.yml": yaml.safe_dump(config)})

    assert "`localhost:PORT`" in shell.bot("try", "../plan.md").stdout and not agents.requests

    shell.write({".github/humanize.yml": yaml.safe_dump(config | {"network": [f"localhost:{agents.port}"]})})
    assert shell.bot("try", "../plan.md").returncode == 0


@pytest.mark.parametrize("folder", ["project", "work,old"])
def test_setup_can_install_into_the_active_virtual_environment_which_stays_as_it_was(
    machine, tmp_path, monkeypatch, folder
):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv := tmp_path / folder / ".venv"], check=True)
    monkeypatch.setenv("PATH", f"{venv}/bin:/usr/bin:/bin")

    with machine.account(Grant()) as user:
        assert run(user, f"echo 'print(42)' > $(echo {venv}/lib/*/site-packages)/new.py; python -m new") == "42\n"

    assert not list(venv.rglob("new.py"))


@pytest.mark.parametrize(
    "spelled",
    [
        "project/../venv/bin",
        "venv/bin/",
        "venv/bin/more/..",
        "linked/bin",
        "programs",
        "other/node_modules/../../venv/bin",
        "deep/../../venv/bin",
    ],
)
def test_a_folder_on_path_works_however_it_is_spelled_and_shows_no_more(machine, shell, tmp_path, monkeypatch, spelled):
    private = ["project/answer", "other/node_modules/notes", "other/deep/notes", "venv/bin/more/a"]
    files = {
        "venv/bin/tool": f"#!/bin/sh\ncat {tmp_path}/venv/lib/data",
        "venv/lib/data": "42\n",
        "venv/bin/more/a": "",
    }
    shell.write({f"../{name}": text for name, text in (files | dict.fromkeys(private, CANARY)).items()})
    (tmp_path / "venv/bin/tool").chmod(0o755)
    for link, target in {"linked": "venv", "programs": "venv/bin", "deep": "other/deep"}.items():
        (tmp_path / link).symlink_to(target)
    monkeypatch.setenv("PATH", f"{tmp_path}/{spelled}:/usr/bin:/bin")

    with machine.account(Grant()) as user:
        assert run(user, f"tool; cd {tmp_path}; grep -rs {CANARY} project other") == "42\n"


def test_a_keyring_stays_hidden_where_dot_local_is_a_link(tmp_path):
    for name in ("home", "disk/bin", "disk/lib", "disk/share"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "home/.local").symlink_to(tmp_path / "disk")

    found = toolchains.of_path(f"{tmp_path}/home/.local/bin", tmp_path / "home", None)

    assert {each.resolve().name for each in found} == {"bin", "lib"}


@pytest.mark.parametrize(
    ("folder", "shown", "hidden"),
    [
        ("home/.cargo/bin", ["home/.cargo/bin/cargo"], ["home/.cargo/credentials.toml"]),
        ("home/.pyenv/shims", ["home/.pyenv/versions/3/bin/python"], ["home/.ssh/key"]),
        ("home/.nvm/v22/bin", ["home/.nvm/v22/lib/npm"], ["home/.nvm/alias"]),
        ("home/bin", ["home/bin/tool"], ["home/lib/notes", "home/share/notes"]),
        ("home/.local/bin", ["home/.local/lib/package"], ["home/.local/share/keyring", "home/.local/state/trial"]),
        ("home/app/bin", ["home/app/bin/tool"], ["home/app/.git/config", "home/app/lib/source", "home/app/.env"]),
        ("home", [], ["home/.netrc"]),
        ("project/bin", [], ["project/bin/answer", "project/lib/answer"]),
        ("project/.venv/bin", ["project/.venv/pyvenv.cfg", "project/.venv/lib/package"], ["project/answer"]),
        ("project/node_modules/.bin", ["project/node_modules/package/index.js"], ["project/answer"]),
    ],
)
def test_a_folder_on_path_shows_its_installation_and_no_more(tmp_path, folder, shown, hidden):
    for file in (tmp_path / name for name in (*shown, *hidden, f"{folder}/program")):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()

    found = toolchains.of_path(str(tmp_path / folder), tmp_path / "home", tmp_path / "project")

    assert [
        name for name in (*shown, *hidden) if any((tmp_path / name).is_relative_to(each) for each in found)
    ] == shown
