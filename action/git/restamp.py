"""Rewrites a turn's own commits under the loop's author, with messages that cannot act on GitHub."""

from action.git.bare import Store
from action.git.diff import own_range, read_objects
from gates.protocol.order import Order
from gates.text.safe import inert


def restamp(store: Store, order: Order, head: str) -> str:
    """Returns the new head. The same commits always give the same head, so delivery can be repeated."""
    shas = store.git("rev-list", "--reverse", "--topo-order", *own_range(order, head)).split()
    renamed: dict[str, str] = {}
    for sha, raw in read_objects(store, shas).items():
        commit = _rewritten(raw.decode(errors="replace"), order, renamed)
        renamed[sha] = store.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=commit.encode())
    return renamed.get(head, head)


def _rewritten(commit: str, order: Order, renamed: dict[str, str]) -> str:
    header, _, message = commit.partition("\n\n")
    lines = []
    for key, _, value in (line.partition(" ") for line in header.split("\n")):
        if key in ("tree", "parent"):
            lines.append(f"{key} {renamed.get(value, value)}")
        elif key in ("author", "committer"):
            lines.append(f"{key} {order.author.name} <{order.author.email}> {value.rpartition('> ')[2]}")
    author = f"{order.author.name} <{order.author.email}>"
    message = inert(message.replace(f"Signed-off-by: {author}", ""))  # an agent's own sign-off is added back whole
    return "\n".join([*lines, "", order.config.commits.message(message, order.issue, author), ""])
