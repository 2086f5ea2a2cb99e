"""Opens the pull request for an adopted suggestion or waiver. It changes one file, and a person must merge it."""

from typing import NamedTuple

from bot import templates
from bot.engine.mirror.publisher import Publisher
from bot.github import pulls, repos
from bot.github.client import Rejected, RepoApi
from bot.github.models import Posted
from bot.loop.model.effects import Adopt
from bot.loop.model.note import Note, note
from bot.loop.model.step import Refusal
from bot.loop.model.suggestions import Suggested
from gates.config.edit import Setting, setting, with_setting
from gates.config.keys import CONFIG_PATH
from gates.config.read import ConfigError, read_config
from gates.lessons.file import LESSONS_PATH, read_lessons
from gates.lessons.review_rules import REVIEW_PATH


class _Proposal(NamedTuple):
    path: str
    old: str
    blob: str | None  # of `old`
    new: str
    title: Note
    body: Note


def adopt(out: Publisher, effect: Adopt) -> Note:
    """Returns what to tell the maintainer. Each step looks before it writes, so it is safe to repeat."""
    id = effect.suggestion
    branch = f"humanize/adopt-{out.loop.number}-{out.loop.generation}-{id.lower()}"
    try:
        waiting = (pull for pull in pulls.of_branch(out.api, branch) if pull.state == "open")
        pull = next(waiting, None) or _open(out, effect, branch)
    except Refusal as refusal:
        return refusal.why
    except Rejected as error:
        return note("postmortems.refused", id=id, error=str(error))
    out.published.put(f"adopted:{id}", {"number": pull.number})
    return note("postmortems.adopted", id=id, number=pull.number)


def _open(out: Publisher, effect: Adopt, branch: str) -> Posted:
    api = out.api
    default = repos.default_branch(api)
    start = repos.tip(api, default)
    proposal = _of_rule(api, effect, start) if effect.rule else _of_suggestion(out, effect.suggestion, start)
    title = out.say(proposal.title)
    if repos.branch(api, branch).head is None:
        repos.create_branch(api, branch, start)
    on_branch = _read(api, proposal.path, branch)[0]
    if on_branch == proposal.old:
        repos.commit_file(api, branch, proposal.path, proposal.new, title, replaces=proposal.blob)
    elif on_branch != proposal.new:
        raise Refusal(note("postmortems.branch_in_the_way", id=effect.suggestion, branch=branch))
    return pulls.create(api, head=branch, base=default, title=templates.title(title), body=out.say(proposal.body))


def _of_suggestion(out: Publisher, id: str, start: str) -> _Proposal:
    suggestion = next(each for each in out.loop.postmortem.suggestions if each.id == id)
    path = CONFIG_PATH if suggestion.setting else LESSONS_PATH
    old, blob = _read(out.api, path, start)
    new, change = _changed(suggestion, old)
    about = {"suggestion": suggestion, "change": change}
    title, body = note("postmortems.pull_title", **about), note("postmortems.pull_body", **about)
    return _Proposal(path, old, blob, new, title, body)


def _of_rule(api: RepoApi, effect: Adopt, start: str) -> _Proposal:
    old, blob = _read(api, REVIEW_PATH, start)
    if effect.rule in old.splitlines():
        raise Refusal(note("postmortems.already_so", id=effect.suggestion, path=REVIEW_PATH))
    new = f"{old.rstrip()}\n{effect.rule}\n".lstrip("\n")
    body = note("postmortems.rule_body", id=effect.suggestion, rule=effect.rule)
    return _Proposal(REVIEW_PATH, old, blob, new, note("postmortems.rule_title"), body)


def _read(api: RepoApi, path: str, ref: str) -> tuple[str, str | None]:
    """The file's exact text, and its blob."""
    found = repos.content(api, path, ref=ref)
    if found is None:
        return "", None
    if found.encoding != "base64":  # a folder, or over 1 MB
        raise Refusal(note("postmortems.cannot_edit", path=path))
    return repos.decoded(found, errors="surrogateescape"), found.sha


def _changed(suggestion: Suggested, old: str) -> tuple[str, Setting | None]:
    if suggestion.setting:
        return _configured(suggestion.id, suggestion.setting, old)
    assert suggestion.lesson
    if read_lessons(suggestion.lesson).keys() <= read_lessons(old).keys():
        raise Refusal(note("postmortems.already_so", id=suggestion.id, path=LESSONS_PATH))
    return f"{old.rstrip()}\n\n{suggestion.lesson}\n".lstrip("\n"), None


def _configured(id: str, wanted: Setting, old: str) -> tuple[str, Setting]:
    """Whether it loosens is judged again, against the file as it is today."""
    try:
        change = setting(read_config(old), wanted.key, wanted.new)
    except ConfigError as error:
        raise Refusal(note("obstacles.bad_config", problems=error.problems)) from error
    if change and change.old == change.new:
        raise Refusal(note("postmortems.already_so", id=id, path=CONFIG_PATH))
    if change is None or (text := with_setting(old, change)) is None:
        raise Refusal(note("postmortems.cannot_edit", path=CONFIG_PATH))
    return text, change
