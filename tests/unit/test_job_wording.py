"""What a job adds to a prompt comes with its order."""

from bot import templates
from gates.protocol.wording import filled
from tests.harness.scenes import scene


def test_an_order_carries_the_apps_words(monkeypatch):
    words = templates.job_wording().model_copy(update={"measured": "# New words"})
    monkeypatch.setattr(templates, "job_wording", lambda: words)

    assert scene().orders.popitem()[1].wording.measured == "# New words"


def test_what_is_filled_in_stays_text_and_an_unknown_name_is_no_error():
    assert (
        filled("$command:\n$log $newer", command="echo $log {0}", log="$5") == "echo $log {0}:\n```text\n$5\n``` $newer"
    )
