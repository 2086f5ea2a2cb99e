"""Every registered gate has a trial, which is played twice: within the rule, and in breach of it.

The tests take their gates from the registry, so a gate with no trial fails them.
"""

from gates.rules import GATES

ON_THE_SERVER = ["signature", "run-identity", "size-limits"]  # tests/stories/test_gates.py
IN_A_STORY = ["postmortem-privacy"]  # likewise
ON_A_ROUND = [id for id, gate in GATES.items() if gate.check]  # tests/unit/test_round_gates.py
ON_THE_TABLE = [id for id in GATES if id not in ON_THE_SERVER + IN_A_STORY + ON_A_ROUND]  # tests/decide/test_gates.py


class Trials(dict):
    def __call__(self, trial):
        """Decorates a function that is named after its gate."""
        id = trial.__name__.replace("_", "-")
        assert id in GATES and id not in self, f"{id} is no gate, or has a trial already."
        self[id] = trial
        return trial

    def __missing__(self, id):
        raise AssertionError(f"Write a `@trial` that shows what `{id}` lets through and what it stops.")
