"""What a job adds to a prompt comes with its order."""

from string import Template

from bot import templates
from gates.protocol.order import Order
from gates.protocol.wording import Wording, filled
from tests.harness.scenes import scene


def test_the_templates_ask_for_the_names_that_a_job_fills_in():
    def names(wording):
        return {key: set(Template(text).get_identifiers()) for key, text in wording}

    assert names(templates.job_wording()) == names(Wording())


def test_an_order_carries_the_apps_words_and_an_older_one_gets_the_defaults(monkeypatch):
    monkeypatch.setattr(templates, "job_wording", lambda: Wording(measured="# New words"))
    sent = scene().orders.popitem()[1].model_dump(mode="json")

    assert Order.model_validate(sent).wording.measured == "# New words"
    del sent["wording"]
    assert Order.model_validate(sent).wording == Wording()


def test_what_is_filled_in_stays_text_and_an_unknown_name_is_no_error():
    assert (
        filled("$command:\n$log $newer", command="echo $log {0}", log="$5") == "echo $log {0}:\n```text\n$5\n``` $newer"
    )
