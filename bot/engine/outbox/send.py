"""Works through a key's outbox, and performs each effect on GitHub. One that was tried before is looked for first."""

from collections.abc import Callable
from contextlib import suppress

from bot import metrics, templates
from bot.engine import tickets
from bot.engine.inbox import retry
from bot.engine.mirror import checks, restored
from bot.engine.mirror.publisher import Publisher
from bot.engine.outbox import adopt, retarget, reviews, signing, untitled_runs
from bot.engine.services import Services
from bot.github import ci, issues, runs
from bot.github.client import Rejected, RepoApi, Unavailable
from bot.loop.model.effects import (
    Adopt,
    CancelRun,
    Dispatch,
    MoveBranch,
    PostReview,
    Recheck,
    Redeliver,
    Reply,
    ReplyInThread,
    RerunCi,
    Retarget,
    RewriteIssue,
    Sign,
)
from bot.loop.model.events import AnyEvent, Changed, EffectFailed, PushReported
from bot.loop.model.records import Repo
from bot.loop.model.state import Loop
from bot.store import loops, outbox
from bot.store.outbox import QueuedEffect
from bot.store.published import Published

BLOCKING_TRIES = 5  # failures, after which later effects may pass it
KEPT = Reply | ReplyInThread | PostReview | RewriteIssue  # when GitHub refuses them. The loop hears of the others


class Sender:
    def __init__(self, services: Services, submit: Callable[[AnyEvent], bool], known: dict[str, Loop]) -> None:
        self.services, self.submit, self.known = services, submit, known

    def drain(self, key: str, repo: Repo) -> float | None:
        """Returns when to come back. Runs and words each keep their order, but neither waits for the other."""
        effects = outbox.queued_effects(self.services.database, key)
        stopped, waiting = set(), []
        for queued in effects:
            lane = isinstance(queued.effect, Dispatch | CancelRun | Redeliver | RerunCi | Sign | MoveBranch)
            if lane in stopped or ((loop := self._loop(queued.loop_id)) and loop.cut_off):
                continue
            if left := queued if queued.retry_at > self.services.clock() else self._try(repo, queued):
                waiting.append(left.retry_at)
                if left.tries < BLOCKING_TRIES:
                    stopped.add(lane)
        return min(waiting, default=None)

    def _try(self, repo: Repo, queued: QueuedEffect) -> QueuedEffect | None:
        """Returns the effect if it is still to be done."""
        services, kind, outcome = self.services, queued.effect.kind, "done"
        outbox.mark_attempted(services.database, queued.seq)
        try:
            loop = self._loop(queued.loop_id)
            perform(services, services.github.repo(loop.repo if loop else repo), loop, queued)
        except Rejected as error:
            retry.log.warning("GitHub refused a %s: %s", kind, error)
            if kept := self._keep(queued, error):
                return kept
            outcome = self._report(repo, queued, str(error))
        except Exception as error:
            tries, wait = retry.after(f"A {kind}", error, queued.tries)
            if wait is not None:
                return self._postpone(queued._replace(tries=tries, retry_at=services.clock() + wait))
            outcome = self._report(repo, queued, f"The app could not do its `{kind}`: {type(error).__name__}.")
        outbox.drop_effect(services.database, queued.seq)
        if queued.tries >= BLOCKING_TRIES and (loop := self._loop(queued.loop_id)):
            Published(services.database, loop.id).forget(f"refused:{kind}")
            self.known[loop.id] = loop
        metrics.EFFECTS.labels(kind, outcome).inc()
        return None

    def _keep(self, queued: QueuedEffect, error: Rejected) -> QueuedEffect | None:
        """Keeps a refused effect for later, if it is worth that.

        The status comment says why, and it is tried again until someone has mended that. Others may pass it.
        """
        tries, kind = max(queued.tries + 1, BLOCKING_TRIES), queued.effect.kind
        loop, wait = self._loop(queued.loop_id), retry.after_refusal(tries - BLOCKING_TRIES)
        if loop is None or wait is None or error.status in (404, 410) or not isinstance(queued.effect, KEPT):
            return None
        Published(self.services.database, loop.id).put(f"refused:{kind}", {"what": kind, "words": str(error)})
        self.known[loop.id] = loop
        return self._postpone(queued._replace(tries=tries, retry_at=self.services.clock() + wait))

    def _postpone(self, queued: QueuedEffect) -> QueuedEffect:
        outbox.postpone(self.services.database, queued)
        metrics.EFFECTS.labels(queued.effect.kind, "postponed").inc()
        return queued

    def _loop(self, id: str | None) -> Loop | None:
        if id is None or id in self.known:
            return self.known.get(id or "")
        saved = loops.load(self.services.database, id)
        return saved.loop if saved else None

    def _report(self, repo: Repo, queued: QueuedEffect, error: str) -> str:
        if isinstance(effect := queued.effect, Sign | MoveBranch):
            self.submit(PushReported(id=f"{queued.mark}-failed", repo=repo, order=effect.order, error=error, kept=True))
            with suppress(Unavailable):
                signing.clear_away(self.services.github.repo(repo), effect.ref)
        elif order := getattr(effect, "order", None):
            about = {"order": order, "effect": queued.effect.kind, "error": error}
            self.submit(EffectFailed(id=f"{queued.mark}-failed", repo=repo, **about))
        elif isinstance(effect, RerunCi | Retarget) and (loop := self._loop(queued.loop_id)):
            failed = EffectFailed(id=f"{queued.mark}-failed", repo=repo, effect=effect.kind, error=error)
            self.services.tell(loop, failed)
        return "given_up"


def perform(services: Services, api: RepoApi, loop: Loop | None, queued: QueuedEffect) -> None:
    match effect := queued.effect:
        case Reply():
            reviews.say(api, queued, effect.number, effect.thread, templates.say(effect.note, loop))
        case CancelRun():
            runs.cancel(api, effect.run_id)
        case Redeliver():
            runs.redeliver(api, effect.run_id, effect.attempt)
        case Sign() if loop:
            services.tell(loop, signing.sign(api, Published(services.database, loop.id), effect, queued.mark))
        case MoveBranch() if loop:
            services.tell(loop, signing.move(api, loop, effect, queued.mark))
        case RerunCi():
            ci.rerun(api, effect.run_id)
        case Retarget() if loop:
            retarget.retarget(api, effect)
            services.tell(loop, Changed(id=f"{queued.mark}-retargeted", repo=api.repo))
        case Dispatch() if loop:
            _dispatch(services, api, loop, queued, effect)
        case Adopt() if loop:
            outcome = adopt.adopt(Publisher(services, api, loop), effect)
            reviews.say(api, queued, effect.number, None, templates.say(outcome, loop))
        case Recheck() if loop:
            checks.recheck(Publisher(services, api, loop), effect.anew)
        case RewriteIssue() if loop and not (loop.approved or loop.over):
            issues.rewrite(api, loop.number, effect.before, effect.after)
        case PostReview() if loop:
            reviews.post(Publisher(services, api, loop), queued, effect)
        case ReplyInThread() if loop:
            reviews.reply(Publisher(services, api, loop), queued, effect)


def _dispatch(services: Services, api: RepoApi, loop: Loop, queued: QueuedEffect, effect: Dispatch) -> None:
    turn = loop.turns.get(effect.order)
    if turn is None or turn.superseded:
        return
    if restored.doubt(services, loop):  # it may have run since the backup
        return
    agent = loop.config.agent_for(turn.kind.role, turn.data.agent)
    inputs = {
        "order": turn.id,
        "title": f"#{loop.number} {turn.task}, round {turn.round}" + (f", attempt {turn.racer}" if turn.racer else ""),
        **(agent.workflow_inputs(loop.config.role_of(agent, turn.kind.role)) if agent else {"vendor": "none"}),
        "ticket": tickets.issue(services.settings, turn.id),
    }
    if label := loop.config.runner.label(turn.kind.role):
        inputs["runner"] = label
    if run_id := services.mode.start_run(api, turn.ref or loop.default_branch, inputs, queued.attempted):
        untitled_runs.dispatched(services, loop, turn.id, run_id)
