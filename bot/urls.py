"""The app's public URL, as people type it."""

import re
from urllib.parse import urlsplit

PUBLIC_URL = r"((?i:https?)://[\w.:\[\]-]+(?:/[\w.~%-]+)*?)(?:/webhook)?/*"  # its group is the URL without the extras


def public_url(typed: str) -> str | None:
    """The typed address without its extras, or None if it is no whole address."""
    found = re.fullmatch(PUBLIC_URL, typed.strip())
    return found[1] if found and is_whole(found[1]) else None


def is_whole(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if {".", ".."} & set(parts.path.split("/")):  # some clients resolve them, and others send them
            return False
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # a port out of range, or brackets that hold no IP address
        return False


def is_out_of_reach(url: str, api_url: str) -> bool:
    """Whether the GitHub at `api_url` cannot send webhooks to `url`."""
    return not is_local(api_url) and (is_local(url) or not url.lower().startswith("https:"))


def is_local(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1", urlsplit(url).hostname or ""))
