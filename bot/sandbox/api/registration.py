"""Registering the App from a manifest, and installing it: the website's pages, and the routes about them."""

import json
import re
import secrets
from html import escape
from urllib.parse import urlencode

from starlette.responses import HTMLResponse, RedirectResponse

from bot.sandbox.errors import invalid, not_found
from bot.sandbox.routing import REPO, Call, route
from bot.sandbox.state.model import Json

CODE_SECONDS = 3600
EVENT_PERMISSIONS = {
    "check_.*": "checks",
    "issue.*": "issues",
    "merge_group": "merge_queues",
    "pull_request.*": "pull_requests",
    "push": "contents",
    "repository": "metadata",
    "status": "statuses",
    "workflow_run": "actions",
}


@route("POST", "/settings/apps/new", "nothing")
@route("POST", "/organizations/{org}/settings/apps/new", "nothing")
def new_app(call: Call) -> HTMLResponse:
    _manifest(call)
    hidden = {"manifest": call.body["manifest"], "state": call.query.get("state", "")}
    fields = "".join(f'<input type="hidden" name="{name}" value="{escape(value)}">' for name, value in hidden.items())
    name = '<label>GitHub App name <input name="name" maxlength="34" required></label>'
    return _form("/settings/apps", fields + name, f"Create GitHub App for {call.path.get('org', 'you')}")


@route("POST", "/settings/apps", "nothing")
def create_app(call: Call) -> RedirectResponse:
    """Makes an App from a manifest. The sandbox knows one App, so the new one takes the old one's place."""
    manifest, app, code = _manifest(call), call.hub.app, secrets.token_hex(20)
    app.id, app.slug = call.hub.new_id(), re.sub(r"\W+", "-", call.body["name"].lower())
    app.webhook_url, app.webhook_secret = manifest.get("hook_attributes", {}).get("url", ""), secrets.token_hex(20)
    app.permissions, app.events = manifest["default_permissions"], manifest.get("default_events", [])
    app.setup_url, app.codes[code] = manifest.get("setup_url", ""), call.hub.clock() + CODE_SECONDS
    call.hub.user(f"{app.slug}[bot]")
    for repo in call.hub.repos.values():
        repo.installation = 0
    return RedirectResponse(f"{manifest['redirect_url']}?{urlencode({'code': code, 'state': call.body['state']})}", 302)


@route("POST", "/app-manifests/{code}/conversions", "nothing", 201)
def convert(call: Call) -> Json:
    app = call.hub.app
    if app.codes.pop(call.path["code"], 0) <= call.hub.clock():
        raise not_found()
    about = {"id": app.id, "slug": app.slug, "name": app.slug, "html_url": f"{call.hub.url}/apps/{app.slug}"}
    return about | {"pem": app.private_key, "webhook_secret": app.webhook_secret}


@route("GET", "/apps/{app_slug}/installations/new", "nothing")
def choose_repository(call: Call) -> HTMLResponse:
    if call.path["app_slug"] != call.hub.app.slug:
        raise not_found()
    options = "".join(f"<option>{escape(name)}" for name in call.hub.repos)
    select = f'<label>Repository <select name="repo">{options}</select></label>'
    return _form(f"/apps/{call.hub.app.slug}/installations", select, "Install")


@route("POST", "/apps/{app_slug}/installations", "nothing")
def install(call: Call) -> RedirectResponse:
    hub, repo = call.hub, call.hub.repos[call.body["repo"]]
    repo.installation = hub.new_id()
    about = {"installation": {"id": repo.installation}, "repositories": [repo.json], "sender": hub.user("you")}
    hub.hooks.emit("installation", {"action": "created", **about})
    return RedirectResponse(f"{hub.app.setup_url}?installation_id={repo.installation}&setup_action=install", 302)


@route("GET", "/app/hook/config", "app")
def hook_config(call: Call) -> Json:
    return {"url": call.hub.app.webhook_url, "content_type": "json", "secret": "********"}


@route("GET", REPO + "/installation", "app")
def installation(call: Call) -> Json:
    repo, app = call.hub.repos.get(f"{call.path['owner']}/{call.path['repo']}"), call.hub.app
    if repo is None or not repo.installation:
        raise not_found()
    since = call.hub.timestamp() if repo.installation in call.hub.suspended else None
    return {"id": repo.installation, "permissions": app.permissions, "events": app.events, "suspended_at": since}


def _manifest(call: Call) -> Json:
    manifest: Json = json.loads(call.body["manifest"])
    if not (manifest.get("url") and manifest.get("hook_attributes", {"url": True}).get("url")):
        raise invalid("The manifest needs `url`, and so does its `hook_attributes` if it has any.")
    for event in manifest.get("default_events", []):
        needed = next((name for pattern, name in EVENT_PERMISSIONS.items() if re.fullmatch(pattern, event)), None)
        if needed not in manifest["default_permissions"]:
            raise invalid(f"Default events are not supported by permissions: {event}")
    return manifest


def _form(action: str, fields: str, button: str) -> HTMLResponse:
    form = f'<form method="post" action="{action}">{fields}<button>{escape(button)}</button></form>'
    return HTMLResponse(f"<!doctype html><title>Sandbox</title><h1>The sandbox, in place of GitHub</h1>{form}")
