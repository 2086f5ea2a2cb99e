"""Lessons files for tests."""

from gates.lessons.file import write_lesson

# Shaped like the file that the plugin creates: the format in a code fence, then a heading for the entries.
PLUGIN_FILE = """# BitLesson

```markdown
## Lesson: <unique-id>
Lesson ID: <BL-YYYYMMDD-short-name>
Scope: <files>
```

## Entries

<!-- New ones go below. -->
"""


def entry(id, scope="calc.py", solution="Do it right.", problem="It broke."):
    return write_lesson(id, scope, problem, "Haste.", solution, "None.", "Ran it.", "1, 2") + "\n"
