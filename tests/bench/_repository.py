"""A generated repository of the size of a large real project: about 22,000 commits, 10,000 files and 150 MB."""

import random
import subprocess
from collections import Counter

COMMITS, FILES, IN_A_FOLDER, IN_A_COMMIT = 21_783, 10_436, 16, 5
FILE_BYTES, EDIT_BYTES = 9000, 2300


def generate(folder, scale=1.0):
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE) as git:
        git.stdin.writelines(_stream(random.Random(0), int(COMMITS * scale), int(FILES * scale)))
    assert git.returncode == 0
    subprocess.run(["git", "reset", "--quiet", "--hard"], cwd=folder, check=True)


def _stream(chance, commits, files):
    """Each file's versions come together and newest first, so that its deltas run as in a repacked repository."""
    starts = [chance.randrange(files - IN_A_COMMIT) for _ in range(commits - 1)]
    edits = [range(files), *(range(start, start + IN_A_COMMIT) for start in starts)]
    marks = {}
    for file, versions in sorted(Counter(file for edit in edits for file in edit).items()):
        text, marks[file] = _text(chance, FILE_BYTES), []
        for version in range(versions):
            marks[file].append(file * 1000 + version + 1)
            yield b"blob\nmark :%d\ndata %d\n%s\n" % (marks[file][-1], len(text), text)
            at = chance.randrange(FILE_BYTES - EDIT_BYTES)
            text = text[:at] + _text(chance, EDIT_BYTES) + text[at + EDIT_BYTES :]
    for number, edit in enumerate(edits):
        yield b"commit refs/heads/main\ncommitter a <a@example.invalid> %d +0000\ndata 6\nChange\n" % (10**9 + number)
        for file in edit:
            folder = file // IN_A_FOLDER
            yield b"M 100644 :%d src/%d/%d/file%d.c\n" % (marks[file].pop(), folder // 25, folder, file)
        if number % 500 == 0:
            yield b"reset refs/tags/v%d\nfrom refs/heads/main\n" % (number // 500)


def _text(chance, size):
    """Short lines from few letters, which pack about as well as source code."""
    return chance.randbytes(size).translate(b"    aaaabbbccde;" * 15 + b"    aaaabb\n\n\n\n\n\n")
