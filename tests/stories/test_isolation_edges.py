"""The way into an account, and what links can show it. Only marker files are planted, and none is run."""

import pytest

from action.isolation import process
from action.isolation.accounts import Grant, account
from action.job import Job, NotIsolated
from tests.harness.tools import needs_root


@pytest.fixture
def enter(tmp_path):
    needs_root()
    for folder in ("scratch", "home"):
        (tmp_path / folder).mkdir()

    def enter(passed=(), **environ):
        environ = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path / "home")} | environ
        return account(
            Job("1", "ticket", "", "", tmp_path / "artifact", environ), tmp_path / "scratch", "builder", Grant(passed)
        )

    return enter


def shell(user, script, **env):
    return user.run(["sh", "-c", script], user.folder, seconds=120, env=env).output


def test_root_loads_no_library_from_a_folder_that_the_agent_can_write(enter):
    with enter(["LD_LIBRARY_PATH"], LD_LIBRARY_PATH="/tmp/libs") as user:
        assert shell(user, "mkdir /tmp/libs && echo marker > /tmp/libs/libcap-ng.so.0") == ""  # only `setpriv` needs it

        assert shell(user, "id -un; echo $LD_LIBRARY_PATH") == "humanize-builder\n/tmp/libs\n"


def test_variables_arrive_whole_and_reach_neither_root_nor_a_command_line(enter, monkeypatch):
    odd, started, run = "a 'b' \"c\" $(id) `id` =\n*", [], process.run
    monkeypatch.setattr(process, "run", lambda *given, **named: started.append(given) or run(*given, **named))

    with enter(["GCONV_PATH"], GCONV_PATH="/tmp/marker") as user:
        seen = shell(user, 'printf "%s|" "$ODD" "$GCONV_PATH"; env | grep -c PARCEL', ODD=odd, **{"no-name": "x"})

    argv, _, env, *_ = started[-1]
    assert seen == f"{odd}|/tmp/marker|0\n"
    assert all(name.startswith("HUMANIZE_PARCEL_") for name in env) and "/tmp/marker" not in " ".join(argv)


@pytest.mark.parametrize("named", ["~/work", "~/again", "~/again/../work", "~/work/."])
def test_a_link_shows_its_folder_but_not_the_jobs_files_in_it(enter, tmp_path, named):
    (tmp_path / "disk/work/_temp").mkdir(parents=True)
    (tmp_path / "home/work").symlink_to(tmp_path / "disk/work")
    (tmp_path / "home/again").symlink_to("work")
    temp = tmp_path / "home/work/_temp"
    (temp / "event.json").write_text("dummy-ticket")
    (tmp_path / "disk/work/tool").write_text("a tool")
    shown = tmp_path / "home" / named[2:]

    with enter(HUMANIZE_READ_ONLY=named, RUNNER_TEMP=str(temp), GITHUB_EVENT_PATH=str(temp / "event.json")) as user:
        seen = shell(user, f"cat {shown}/tool {shown}/_temp/event.json {tmp_path}/disk/work/_temp/event.json")

    assert "a tool" in seen and "dummy-ticket" not in seen


@pytest.mark.parametrize("named", ["/", "/proc", "/usr/.."])
def test_the_whole_host_cannot_be_shown(enter, named):
    with pytest.raises(NotIsolated, match="would show the job's secrets"), enter(HUMANIZE_READ_ONLY=named):
        pass
