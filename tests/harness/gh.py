"""A stand-in for `gh`, which knows one login and speaks only to the sandbox."""

import base64
import sys

PROGRAM = """#!{python} -IS
import base64, json, sys, urllib.request
args = sys.argv[1:]
if args[:2] == ["auth", "token"] and args[-1] == "{host}":
    print("{token}")
elif args[:2] == ["secret", "set"] and args[-1].startswith("{host}/"):
    repo, environment = args[-1].partition("/")[2], args[args.index("--env") + 1]
    body = json.dumps(dict(encrypted_value=base64.b64encode(sys.stdin.buffer.read()).decode(), key_id="1")).encode()
    url = "http://{host}/repos/%s/environments/%s/secrets/%s" % (repo, environment, args[2])
    headers = dict([("Authorization", "Bearer {token}"), ("Content-Type", "application/json")])
    urllib.request.urlopen(urllib.request.Request(url, body, headers, method="PUT"))
else:
    sys.exit("no such command, or not logged in")
"""


def log_in(shell, person, **limits):
    """From now on the shell's `gh` is this person's, and the shell's GitHub is the sandbox."""
    folder, url = shell.folder.with_name("gh"), person.hub.url
    folder.mkdir(exist_ok=True)
    token = person.log_in(**limits)
    (folder / "gh").write_text(PROGRAM.format(python=sys.executable, host=url.partition("://")[2], token=token))
    (folder / "gh").chmod(0o755)
    shell.env |= {"PATH": f"{folder}:{shell.env['PATH']}", "HUMANIZE_GITHUB_API_URL": url, "BROWSER": "true"}
    return token


def clone(shell, person, **limits):
    """The shell's folder becomes this person's clone."""
    login = git_login(log_in(shell, person, **limits))
    shell.git("clone", "--quiet", "--config", login, f"{person.hub.url}/{person.repo.name}.git", ".")


def git_login(token):
    return f"http.extraHeader=Authorization: Basic {base64.b64encode(f'x:{token}'.encode()).decode()}"
