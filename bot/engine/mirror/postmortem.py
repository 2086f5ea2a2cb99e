"""Files the loop's one postmortem issue, and updates it at each later halt."""

import hmac
from contextlib import suppress

from bot import templates
from bot.engine.mirror.publisher import Publisher
from bot.github import issues
from bot.github.client import Json, Rejected, RepoApi
from bot.github.markers import marked
from bot.loop.postmortem import is_settled
from bot.stats import all_loops
from bot.stats.one_loop import Figures, figures_of
from bot.stats.series import as_one
from bot.store import ownership

LABEL = "humanize-postmortem"
HERE, ELSEWHERE = "postmortem", "postmortem-elsewhere"


def publish_postmortem(out: Publisher) -> None:
    loop = out.loop
    if not (loop.halt and (loop.approved or loop.orders)) or loop.options.privacy or loop.part:
        return
    loop, journal = as_one(out.services.database, loop)
    figures = figures_of(loop, journal)
    context = {
        "made_before": all_loops.made_before(out.services.database, loop),
        "links": {name: kept.value for name, kept in out.published.known.items()},
    }
    sent_away = loop.config.postmortem_repo.lower() not in ("", loop.repo.name.lower())
    if sent_away and out.published.value(HERE) is None:
        with suppress(Rejected):  # then it is filed here, and says why
            _file_counts(out, figures)
            if loop.postmortem.pressure:
                out.comment("analysis", made_before=context["made_before"])
            return
    title, body = templates.postmortem(loop, figures=figures, journal=journal, undelivered=sent_away, **context)
    issue = _file(out, out.api, HERE, f"postmortem:{loop.id}", title, body)
    ownership.own(out.services.database, loop, "postmortem", issue["number"])
    _open_or_close(out, out.api, HERE, figures)


def _file_counts(out: Publisher, figures: Figures) -> None:
    """Files the counts in `postmortem_repo`.

    It uses the loop's own installation, so a config cannot make the App write in another owner's repository.
    """
    loop, key = out.loop, out.services.settings.webhook_secret.get_secret_value()
    api = out.services.github.repo(loop.repo.model_copy(update={"name": loop.config.postmortem_repo}))
    mark = hmac.new(key.encode(), loop.id.encode(), "sha256").hexdigest()[:24]  # the id would name the repository
    name = f"{ELSEWHERE}:{api.repo.name}"  # an issue's number means nothing once the config names another
    _file(out, api, name, f"postmortem:{mark}", *templates.postmortem_counts(figures))
    _open_or_close(out, api, name, figures)


def _file(out: Publisher, api: RepoApi, name: str, mark: str, title: str, body: str) -> Json:
    fields = {"title": title, "body": marked(body, mark)}
    return out.ensure(
        name,
        fields,
        create=lambda: issues.create(api, LABEL, **fields),
        update=lambda old: issues.edit(api, old.number, **fields),
        find=lambda: issues.find(api, mark),
    )


def _open_or_close(out: Publisher, api: RepoApi, name: str, figures: Figures) -> None:
    """Opens or closes the postmortem.

    That is once for each halt and once at the merge, so that a maintainer's own choice stands until there is news.
    """
    issue, halts = out.published.value(name), len(figures.halts)
    settled = is_settled(out.loop)
    news = {"halts": halts} | ({"settled": True} if settled else {})
    if issue is None or out.published.value(f"state:{name}") == news:
        return
    if figures.smooth or settled or halts > 1:
        issues.edit(api, issue["number"], state="closed" if figures.smooth or settled else "open")
    out.published.put(f"state:{name}", news)
