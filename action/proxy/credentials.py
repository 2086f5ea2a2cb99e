"""What a turn pays with: a key or a federated token that the proxy holds, or, under `try`, a CLI's own login."""

import re
from dataclasses import dataclass, field

from action.job import Job, TurnFailed
from action.proxy.errors import misses_the_api, refuses_the_model
from action.proxy.federation import Federation, federation_of
from action.proxy.vendors import Vendor, cloud_of, is_subscription, vendor_for
from gates.config.agents import Agent
from gates.protocol.result import Failure

_ADDRESS = r"https?://([^\s/?#@]+@)?([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/[^\s?#]*)?"
_HIDDEN_LOGIN = " Isolation shows only the login files of Claude Code and Codex. Any other needs `--no-isolation`."


@dataclass(frozen=True)
class Credentials:
    vendor: Vendor
    key: str = field(repr=False)
    gateway: str
    is_login: bool  # its calls go straight from the CLI to the vendor
    federation: Federation | None = None

    def explained(self, failure: Failure, setting: str) -> Failure:
        """Puts what to change before the vendor's words. `setting` is the config's key for the model."""
        secret = self.vendor.secret_for(self.key)
        if failure.kind == "environment" and refuses_the_model(failure.detail):
            advice = f"The model was refused. Set `{setting}` in the config to one that this key or login may use."
        elif self.gateway and misses_the_api(failure.detail):
            advice = f"Check the address in `{self.vendor.variable}`, and that this machine can reach it."
        elif failure.kind != "auth":
            return failure
        elif self.federation:
            variable = self.vendor.federation_variable
            advice = f"Check `{variable}`, and that the vendor's rule admits this repository, branch and workflow."
        elif is_subscription(self.key):
            advice = f"`{secret}` was refused, and may have expired. Make a new one with `claude setup-token`."
        elif self.is_login:
            advice = f"The CLI's login was refused. Log in to it again, or set `{secret}`."
        else:
            advice = f"`{secret}` was refused. Replace it with a key that may use this model."
        return failure.model_copy(update={"detail": f"{advice}\n{failure.detail}"})


def credentials_of(job: Job, agent: Agent, role: str, logged_in: bool) -> Credentials:
    """How the agent reaches its vendor. `logged_in` says that its CLI has a login that it can reach."""
    vendor = vendor_for(agent, role)
    key, gateway = (job.environ.get(f"HUMANIZE_MODEL_{name}", "").strip() for name in ("KEY", "URL"))
    if not key and (ids := job.environ.get("HUMANIZE_MODEL_FEDERATION", "").strip()):
        if gateway:
            raise TurnFailed(
                "auth", f"A federated token is only for its vendor. Unset `{vendor.variable}`, or use a key."
            )
        return Credentials(vendor, "", "", False, federation_of(job, vendor.name, vendor.federation_variable, ids))
    own_server = bool(gateway) and agent.takes_role_key  # which may want no key
    is_login = logged_in and not (key or own_server)
    if not (key or own_server or is_login):
        missing = f"`{agent.agent}` has no key and no login: `{vendor.secret}` is empty or not set."
        raise TurnFailed("auth", missing + _HIDDEN_LOGIN * (job.is_local and job.is_isolated))
    if not re.fullmatch(r"[!-~]*", key):
        raise TurnFailed("auth", f"`{vendor.secret}` holds a space or a line break. Set it to the key alone.")
    if gateway and not (cloud_of(gateway) or re.fullmatch(_ADDRESS, gateway)):
        raise TurnFailed("environment", f"`{vendor.variable}` (`model-url`) must look like `https://HOST/PATH`.")
    if not (gateway or vendor.url or is_login):
        raise TurnFailed("environment", f"Set the variable `{vendor.variable}` to the model's address.")
    if is_subscription(key) and agent.agent != "claude":
        raise TurnFailed("auth", f"`{vendor.secret}` is a Claude subscription's, which only Claude Code may use.")
    return Credentials(vendor, key, gateway, is_login or (job.is_local and is_subscription(key)))
