"""The one command by which a person commits and pushes the builder's patch.

It checks nothing out, so it leaves their files alone and runs none of the branch's hooks. The patch is an argument in
gzip and base64: no shell or terminal can read anything into that, and a paste that is cut short fails its checksum.
"""

import base64
import gzip
import shlex

from bot.loop.model.state import Loop

SUBJECT = "Apply the patch for protected paths"
_SCRIPT = """cd "$(git rev-parse --show-toplevel)"; tmp=$(mktemp -d)
printf %s "$3" | base64 -d | gunzip > "$tmp/patch"
git fetch --quiet {remote} "refs/heads/$1"; head=$(git rev-parse FETCH_HEAD)
export GIT_INDEX_FILE="$tmp/index"; git read-tree "$head"
git apply --cached --whitespace=nowarn --no-ignore-whitespace --stat --apply "$tmp/patch"
tree=$(git write-tree); unset GIT_INDEX_FILE; rm -r "$tmp"
commit=$(git commit-tree{sign} -p "$head" -m "$2"{sign_off} "$tree")
git push {target} "$commit:refs/heads/$1\""""
_SIGN_OFF = ' -m "Signed-off-by: $(git var GIT_AUTHOR_IDENT | sed "s/>.*/>/")"'
_THIS_CLONE = '--receive-pack="git -c receive.denyCurrentBranch=updateInstead receive-pack" .'  # it may be checked out


def push_command(loop: Loop, local_branch: str | None = None) -> str:
    """The command for a clone of the repository. With `local_branch`, it moves that branch and reaches no remote."""
    assert loop.proposal
    rules = loop.config.commits
    script = _SCRIPT.format(
        remote="." if local_branch else "origin",
        target=_THIS_CLONE if local_branch else "origin",
        sign=" -S" if loop.signs else "",
        sign_off=_SIGN_OFF if rules.sign_off else "",
    )
    zipped = gzip.compress(loop.proposal.patch.text.encode(), mtime=1)  # with 0, the header differs among Pythons
    packed = base64.encodebytes(zipped).decode()
    arguments = [local_branch or loop.branch, rules.subject(SUBJECT, loop.number), f"\n{packed}"]
    return shlex.join(["sh", "-ec", script, "sh", *arguments])
