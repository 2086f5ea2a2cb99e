"""A list in the config reads as its writer meant it, or is refused."""

import pytest

from gates.config.read import ConfigError, read_config


@pytest.mark.parametrize("key", ["protected", "knowledge"])
@pytest.mark.parametrize(
    "written",
    [
        "tests/, my docs",
        "tests/,my docs,",
        "|\n  tests/\n\n  # these, too\n  my docs\n",
        "|\n  - tests/\n  - my docs\n",
        "\n  - tests/, my docs",
    ],
)
def test_ways_to_list_paths(key, written):
    assert getattr(read_config(f"{key}: {written}"), key) == ["tests/", "my docs"]


@pytest.mark.parametrize(("written", "path"), [("['a,b']", "a,b"), ("v[1,2].py", "v[1,2].py"), (r"a\, b", r"a\, b")])
def test_a_path_may_hold_a_comma(written, path):
    assert read_config(f"protected: {written}").protected == [path]


@pytest.mark.parametrize(
    ("text", "line", "key"),
    [
        ("verify:\n  echo lint\n  false", 1, "verify"),
        ("max_rounds: 3\nsetup: make\n  make install", 2, "setup"),
        ("feedback:\n  -perf\n  -top", 1, "feedback"),
        ("verify:\n  - echo lint\n    - false", 2, "verify"),
        ("protected:\n  tests/\n  bench.py", 1, "protected"),
        ("protected:\n  - tests/\n    bench.py", 2, "protected"),
        ("knowledge: >\n  docs\n  wiki\n", 1, "knowledge"),
        ("profiles:\n  fast:\n    verify:\n      echo lint\n      false", 3, "verify"),
    ],
)
def test_lines_that_yaml_would_join_are_refused(text, line, key):
    with pytest.raises(ConfigError, match=f"Line {line}: .*`{key}`.*Start each .* with `- `"):
        read_config(text)


@pytest.mark.parametrize("written", ["\n  - make\n    test", "\n  make test\n", ">-\n  make\n  test", "'make\n  test'"])
def test_a_long_command_may_be_wrapped(written):
    assert read_config(f"verify: {written}").verify == ["make test"]
