"""Creating the App from a manifest."""

from typing import Any
from urllib.parse import quote, urlsplit

from githubkit import GitHub
from githubkit.exception import RequestError, RequestFailed

import workflows
from bot.github.client import Rejected, Unavailable


def website(api_url: str) -> str:
    """The website of that API.

    github.com and ghe.com put `api.` before the host; Enterprise Server puts `/api/v3` after it.
    """
    url = urlsplit(api_url)
    return f"{url.scheme}://{url.netloc if url.path.strip('/') else url.netloc.removeprefix('api.')}"


def form_url(api_url: str, organization: str, state: str) -> str:
    owner = f"/organizations/{quote(organization)}" if organization else ""
    return f"{website(api_url)}{owner}/settings/apps/new?state={state}"


def manifest(public_url: str, redirect_url: str) -> dict[str, Any]:
    return workflows.manifest() | {
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "redirect_url": redirect_url,
        "setup_url": f"{public_url}/installed",
    }


def convert(api_url: str, code: str) -> dict[str, Any]:
    """Trades the code, which works once, for the new App and its secrets."""
    github = GitHub(base_url=api_url, auto_retry=False, http_cache=False, timeout=30)
    try:
        return dict(github.request("POST", f"/app-manifests/{quote(code, safe='')}/conversions").json())
    except RequestFailed as error:
        raise Rejected(error.response.status_code, error.response.text[:300]) from error
    except RequestError as error:
        raise Unavailable(repr(error.exc)) from error
