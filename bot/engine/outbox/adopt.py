"""Opens the pull request for an adopted suggestion. It changes one file, and only a person can merge it."""

from bot import templates
from bot.engine.mirror.publisher import Publisher
from bot.github import pulls, repos
from bot.github.client import Rejected, RepoApi
from bot.github.models import Posted
from bot.loop.model.note import Note, note
from bot.loop.model.step import Refusal
from bot.loop.model.suggestions import Suggested
from gates.config.edit import Setting, setting, with_setting
from gates.config.keys import CONFIG_PATH
from gates.config.read import ConfigError, read_config
from gates.lessons.file import LESSONS_PATH, read_lessons


def adopt(out: Publisher, id: str) -> Note:
    """Returns what to tell the maintainer. Each step looks before it writes, so it is safe to repeat."""
    suggestion = next(each for each in out.loop.postmortem.suggestions if each.id == id)
    branch = f"humanize/adopt-{out.loop.number}-{out.loop.generation}-{id.lower()}"
    try:
        waiting = (pull for pull in pulls.of_branch(out.api, branch) if pull.state == "open")
        pull = next(waiting, None) or _open(out, suggestion, branch)
    except Refusal as refusal:
        return refusal.why
    except Rejected as error:
        return note("postmortems.refused", id=id, error=str(error))
    out.published.put(f"adopted:{id}", {"number": pull.number})
    return note("postmortems.adopted", id=id, number=pull.number)


def _open(out: Publisher, suggestion: Suggested, branch: str) -> Posted:
    api, path = out.api, CONFIG_PATH if suggestion.setting else LESSONS_PATH
    default = repos.default_branch(api)
    start = repos.tip(api, default)
    old, blob = _read(api, path, start)
    text, change = _changed(suggestion, old)
    about = {"suggestion": suggestion, "change": change}
    title = out.say(note("postmortems.pull_title", **about))
    if repos.branch(api, branch).head is None:
        repos.create_branch(api, branch, start)
    on_branch = _read(api, path, branch)[0]
    if on_branch == old:
        repos.commit_file(api, branch, path, text, title, replaces=blob)
    elif on_branch != text:
        raise Refusal(note("postmortems.branch_in_the_way", id=suggestion.id, branch=branch))
    body = out.say(note("postmortems.pull_body", **about))
    return pulls.create(api, head=branch, base=default, title=templates.title(title), body=body)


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
