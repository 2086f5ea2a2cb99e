"""The settings of `serve`, from `HUMANIZE_*` variables."""

from typing import Literal

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from bot import credentials, urls


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="HUMANIZE_", env_ignore_empty=True)

    app_id: int = Field(description="The App's id.")
    private_key: SecretStr = Field(description="The App's key. It may be on one line, with `\\n` for its breaks.")
    webhook_secret: SecretStr = Field(description="The secret with which GitHub signs webhooks.")
    public_url: str = Field(description="Where GitHub and the jobs reach the app. It may have a path.")
    database_url: str = Field("sqlite:///humanize-bot.sqlite", description="Or `postgresql://USER:PASSWORD@HOST/NAME`.")
    github_api_url: str = Field("https://api.github.com", description="GitHub's API.")
    dashboard_password: SecretStr | None = Field(None, description="Turns the dashboard on.")
    oidc_issuer: str = Field("https://token.actions.githubusercontent.com", description="Who signs a job's identity.")
    owners: str = Field("", description="The accounts that a public App serves, with commas between. Empty serves all.")
    write_seconds: float = Field(1, ge=0, description="The gap between one installation's writes. 0 turns pacing off.")
    reconcile_seconds: float = Field(600, ge=1, description="How often each live loop is compared with GitHub.")
    takeover_seconds: float = Field(10, ge=0, description="How long a replica is dead before another takes over.")
    keep_days: float | None = Field(None, ge=0, description="How long an ended loop's orders and bundles are kept.")
    keep_uninstalled_days: float | None = Field(None, ge=0, description="The same, once the App is uninstalled.")
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="The least that is logged.")

    @property
    def secrets(self) -> list[str]:
        """What must reach no log."""
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]

    def serves(self, repository: str) -> bool:
        """Whether its owner is one that we serve. `repository` is owner/name. As on GitHub, case does not matter."""
        owners = self.owners.lower().replace(",", " ").replace("@", " ").split()
        return not owners or repository.lower().partition("/")[0] in owners

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """What the setup page stored comes last."""
        stored = {} if "app_id" in init_settings() else credentials.stored()
        return init_settings, env_settings, InitSettingsSource(settings_cls, stored)

    @field_validator("public_url")
    @classmethod
    def _without_extras(cls, url: str) -> str:
        return urls.public_url(url) or url.strip().rstrip("/")

    @field_validator("github_api_url", "oidc_issuer")
    @classmethod
    def _without_last_slash(cls, url: str) -> str:
        return url.strip().rstrip("/")

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: str) -> str:
        return level.strip().lower()

    @field_validator("private_key", mode="before")
    @classmethod
    def _with_line_breaks(cls, key: object) -> object:
        """Restores the key's line breaks. Many hosts store a variable on one line."""
        return key.replace("\\n", "\n") if isinstance(key, str) else key
