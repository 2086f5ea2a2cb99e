"""With no server to tell, `doctor` announces a rehearsal by a mark on an issue that a writer opens and labels."""

from contextlib import suppress

from bot.engine.rehearsal import scripted_config
from bot.github import repos
from bot.github.client import RepoApi
from bot.github.models import Conversation
from bot.github.webhooks import REHEARSAL
from bot.loop.model.events import Labelled
from bot.loop.model.ids import key_of
from bot.loop.turns.preflight import must_sign
from bot.store import loops
from bot.store.database import Database
from bot.store.published import announce_rehearsal
from gates.config.keys import Config
from gates.config.read import ConfigError, read_config


def announce_if_marked(database: Database, api: RepoApi, label: Labelled) -> None:
    """The issue gives no config, so a mark brings about only our own scripts, and checks that pass nothing."""
    assert label.number and label.sender
    with database.begin() as db:
        if label.on_pull or loops.newest_id(db, key_of(api.repo.id, label.number)):
            return
    issue = Conversation.model_validate(api.find(f"/issues/{label.number}") or {"number": label.number})
    is_marked = (issue.body or "").endswith(REHEARSAL) and issue.user and issue.user.login == label.sender
    if is_marked and repos.may_write(api, label.sender):
        theirs, setup = Config(), repos.setup(api, None)
        with suppress(ConfigError):  # `doctor` has said so
            theirs = read_config(setup.config_text)
        signs = must_sign(repos.rules(api, setup.default_branch) or [], theirs.commits)
        announce_rehearsal(database, api.repo.id, label.number, scripted_config(theirs, signs))
