"""Which repository and commit a copy of the program is."""

import pytest

from bot import origin


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@github.com:maker/humanize-bot.git", "maker/humanize-bot"),
        ("https://you:secret@github.com/maker/humanize-bot/", "maker/humanize-bot"),
        ("https://notgithub.com/maker/humanize-bot", None),
        ("/home/you/maker/humanize-bot", None),
    ],
)
def test_a_checkout_is_its_commit_on_github_until_a_file_is_changed(shell, url, name):
    shell.commit({"action.yml": "name: one"})
    shell.git("remote", "add", "origin", url)
    assert origin.of_checkout(shell.folder) == (name and f"{name}@{shell.git('rev-parse', 'HEAD')}")

    shell.write({"action.yml": "name: another"})

    assert origin.of_checkout(shell.folder) is None
