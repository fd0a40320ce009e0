"""A tool's result is whole in the code, and shortened only where it is shown."""

import gzip
import json
import random
import shutil

import pytest
from support.hosts import NO_USER_NAMESPACES
from support.model_server import ModelServer
from support.repos import DONE, commit_all, put, work
from support.runs import block

LIMIT = 4 << 20
LINES = "".join(f"entry {n} is old\n" for n in range(3000))
ATTEMPT = "def attempt(get):\n    try:\n        get()\n    except ToolError as error:\n        print(error)\n"

# For each encoding: how a file starts, whether the tools are told, and characters that it holds.
ENCODINGS = {
    "utf-8": ("", False, "é合\U0001f600\u2028\ufeff\x85"),
    "utf-8-sig": ("", False, "é合"),
    "utf-16-le": ("\ufeff", False, "é合\U0001f600\u0a0d\u010a"),
    "utf-16-be": ("\ufeff", False, "é合\U0001f600"),
    "utf-32-le": ("\ufeff", False, "é\U0001f600"),
    "utf-32-be": ("\ufeff", False, "é\U0001f600"),
    "shift_jis": ("# coding: shift_jis\n", False, "表ソ合\\~"),
    "euc_kr": ("#!/bin/python\n# -*- coding: euc_kr -*-\n", False, "한글"),
    "iso2022_jp": ("# coding=iso2022_jp\n", False, "合計"),
    "koi8-r": ('<?xml version="1.0" encoding="KOI8-R"?>\n', False, "яЖ"),
    "cp1252": ("", True, "€“é"),
    "gb18030": ("", True, "合é\U0001f600"),
    "big5": ("", True, "功許"),
    "latin-1": ("", False, "éÿÃ©\x80"),
}
ENDINGS = {"lf": ["\n"], "crlf": ["\r\n"], "cr": ["\r"], "mixed": ["\n", "\r\n", "\r", "\r\r\n"]}


def repo_of(smith, files):
    return commit_all(put(smith.folder / "repo", files))


def drawn_text(draw, start, letters, endings, size):
    words = ["OLD", " ", "\t", "a", "\f", *letters]
    lines = ["".join(draw.choices(words, k=draw.randrange(12))) + draw.choice(endings) for _ in range(size)]
    start = start.replace("\n", endings[0] if endings != ["\r"] else "\n")
    return f"{start}{letters[0]} OLD{''.join(lines)}{draw.choice(['', 'no last ending'])}"


def test_reading_changing_and_writing_back_leaves_every_other_byte_alone(smith):
    draw = random.Random(17)
    files, expected, jobs = {}, {}, []
    for encoding, (start, is_told, letters) in ENCODINGS.items():
        for ending, endings in ENDINGS.items():
            # What a command prints is not decoded, so that way is for UTF-8 and for bytes read as Latin-1.
            for way in ["text", "edit", *(["stdout"] if encoding in ("utf-8", "utf-8-sig", "latin-1") else [])]:
                name = f"{encoding}-{ending}-{way}.txt"
                text = drawn_text(draw, start, letters, endings, draw.choice([0, 1, 30, 1500]))
                new = f"new {letters[0]}"
                files[name], expected[name] = text.encode(encoding), text.replace("OLD", new).encode(encoding)
                jobs.append((name, way, new, encoding if is_told else None))
    # With no declaration and no encoding=, these are read as Latin-1, or as UTF-8 where their bytes happen to be that.
    for encoding in ("cp1252", "shift_jis", "euc_kr", "gb18030", "big5", "koi8-r"):
        for ending, endings in ENDINGS.items():
            for way in ("text", "edit", "stdout"):
                name = f"unknown-{encoding}-{ending}-{way}.txt"
                files[name] = drawn_text(draw, "", ENCODINGS[encoding][2], endings, 30).encode(encoding)
                expected[name] = files[name].replace(b"OLD", b"new")
                jobs.append((name, way, "new", None))
    files["limit.txt"] = (b"OLD " + b"x" * 1019 + b"\n") * (LIMIT // 1024)
    expected["limit.txt"] = files["limit.txt"].replace(b"OLD", b"new")
    jobs.append(("limit.txt", "text", "new", None))
    repo = repo_of(smith, files | {"jobs.json": json.dumps(jobs)})
    step = """
import json
for name, way, new, encoding in json.loads(read_file("jobs.json").text):
    if way == "edit":
        edit_file(name, "OLD", new, replace_all=True, encoding=encoding)
    else:
        text = read_file(name, encoding=encoding).text if way == "text" else run_command(f"cat {name}").stdout
        write_file(name, text.replace("OLD", new), encoding=encoding)
"""
    run = work(smith, repo, [step + DONE], "--apply", expect={0, 1})
    assert run.process.returncode == 0, run.report["steps"][0]["sandbox_output"]
    assert [name for name, content in expected.items() if (repo / name).read_bytes() != content] == []


@pytest.mark.parametrize("prefix", [(), NO_USER_NAMESPACES], ids=["namespaces", "landlock"])
def test_results_are_whole_until_they_are_shown(smith, prefix):
    own_path = f"{smith.folder}/repo/list.txt\n"
    repo = repo_of(smith, {"list.txt": LINES, "path.txt": own_path, "old.py": "# coding: koi8-r\nя\n".encode("koi8-r")})
    steps = [
        """
import io, contextlib, copy
ran, read, found = run_command("cat list.txt; echo bad >&2; exit 4"), read_file("list.txt"), search_code("is old")
print(len(ran.stdout), repr(ran.stderr), ran.exit_code, "entry 1500 " in ran, "entry 1500 " in f"{ran}")
print(len(read.text), len(str(read).splitlines()), repr(read_file("list.txt", 2, 3).text), end=" ")
print(copy.deepcopy(read).text == read.text)
print(len(found.hits), len(found.splitlines()), found.hits[-1], found.hits[0].line, list_files().paths)
with contextlib.redirect_stdout(io.StringIO()) as kept:
    print(read)
print(kept.getvalue() == read + "\\n", search_code("absent").hits, search_code("я").hits[0].text)
print(run_command("cat path.txt").stdout, end="")
""",
        "print(ran)",
        "read",
        DONE,
    ]
    whole, command, lines = work(smith, repo, steps, prefix=prefix).seen
    assert whole.splitlines()[:5] == [
        f"{len(LINES)} 'bad\\n' 4 True True",
        f"{len(LINES)} 3000 'entry 1 is old\\nentry 2 is old\\n' True",
        "3000 3000 {'path': '/testbed/list.txt', 'line': 3000, 'text': 'entry 2999 is old'} 1 "
        "['list.txt', 'old.py', 'path.txt']",
        "True [] я",
        own_path.strip(),
    ]
    assert len(command) < 8500
    assert "stdout and stderr fields are whole]\n[exit code 4]" in command
    assert "200: entry 199 is old\n[3000 lines in all; go on with start_line=201]" in lines


def test_a_field_past_its_limit_raises(smith):
    step = f"""{ATTEMPT}
ran = run_command("head -c {LIMIT + 1} /dev/zero | tr '\\\\0' x | tee $TMPDIR/big; seq 20001 >$TMPDIR/many")
attempt(lambda: ran.stdout)
attempt(lambda: read_file("$TMPDIR/big").text)
attempt(lambda: search_code("^", "$TMPDIR/many").hits)
print(repr(ran.stderr), ran.exit_code, run_command("sleep 60", timeout=0.1).exit_code)
"""
    [seen] = work(smith, repo_of(smith, {"a": ""}), [step, DONE]).seen
    stdout, text, hits, others = seen.splitlines()[:4]
    assert stdout.startswith("this result has no stdout: it is over 4 MiB")
    assert text.startswith("this result has no text: it is over 4 MiB")
    assert hits.startswith("this result has no hits: there are over 20,000")
    assert others == "'' 0 124"


def test_a_result_as_it_is_shown_does_not_replace_a_file(smith):
    odd = b"old \x1b[1m\f\r\nlast \xe9 \n\n\n"
    files = {"list.txt": LINES, "odd.txt": odd, "log.txt": "[exit code 1]\n", "steps.txt": "1: old\n"}
    repo = repo_of(smith, files)
    step = f"""{ATTEMPT}
huge = run_command("yes | head -c {3 * LIMIT}; true")
for shown in (run_command("cat list.txt"), read_file("list.txt"), huge.rpartition("[to see")[0]):
    attempt(lambda: write_file("list.txt", shown.replace("old", "new")))
write_file("odd.txt", run_command("cat odd.txt").rpartition("[not UTF-8")[0].replace("old", "new"))
write_file("log.txt", run_command("true"))
write_file("new.txt", run_command("true"))
write_file("steps.txt", "1: new")
"""
    seen = work(smith, repo, [step, DONE], "--apply").seen[0]
    for line, kind in zip(seen.splitlines()[:3], ("exit code", "line numbers", "was cut"), strict=True):
        assert "nothing was written" in line
        assert kind in line
    files |= {"log.txt": "[exit code 0]", "new.txt": "[exit code 0]", "steps.txt": "1: new"}
    assert (repo / "odd.txt").read_bytes() == files.pop("odd.txt").replace(b"old", b"new")
    assert {name: (repo / name).read_text() for name in files} == files


@pytest.mark.parametrize("prefix", [(), NO_USER_NAMESPACES], ids=["namespaces", "landlock"])
def test_a_file_left_open_reaches_the_patch(smith, prefix):
    repo = repo_of(smith, {"a.txt": "old\n"})
    work(smith, repo, ["file = open('a.txt', 'w')\nfile.write('new')\n" + DONE], "--apply", prefix=prefix)
    assert (repo / "a.txt").read_text() == "new"


def test_text_read_as_latin_1_is_not_stored_as_utf_8_unasked(smith):
    korean, russian = "x = '한글'\r\n".encode("euc_kr"), "y = 'да'\n".encode("koi8-r")
    repo = repo_of(smith, {"korean.txt": korean, "russian.txt": russian, "plain.txt": "é\nhere\n"})
    step = f"""{ATTEMPT}
read, ran = read_file("korean.txt").text, run_command("cat russian.txt").stdout
attempt(lambda: write_file("wrong.txt", read))
attempt(lambda: edit_file("plain.txt", "here", "  " + ran))
write_file("copy.txt", ran, encoding="latin-1")
write_file("converted.txt", read_file("korean.txt", encoding="euc_kr").text)
"""
    assert work(smith, repo, [step, DONE], "--apply").seen[0].count("was read as Latin-1") == 2
    assert not (repo / "wrong.txt").exists()
    names = ("plain.txt", "copy.txt", "converted.txt")
    assert [(repo / name).read_bytes() for name in names] == ["é\nhere\n".encode(), russian, "x = '한글'\n".encode()]


def stopped_and_resumed(smith, repo, first, second, *flags, between=lambda folder: None):
    """The run's folder, and what the model saw of the step that came after the resumption."""
    run = work(smith, repo, [first], *flags, expect=1)
    between(run.folder)
    with ModelServer([block(second), block("give_up('enough')")]) as server:
        smith("resume", run.folder, "--max-steps", 3, *server.flags, *flags)
    return run.folder, server.requests[1].last


def test_a_resumed_run_has_the_whole_values_and_a_small_journal(smith):
    repo = repo_of(smith, {"list.txt": LINES * 5})
    first = "for _ in range(4):\n    read = read_file('list.txt')\n    write_file('list.txt', read.text)"
    folder, seen = stopped_and_resumed(smith, repo, first, "print(len(read.text), len(read.splitlines()))")
    assert f"{len(LINES) * 5} 15000" in seen
    assert "gave another result" not in (folder / "journal.jsonl").read_text()
    assert (folder / "journal.jsonl").stat().st_size < len(LINES) * 2
    assert len(list((folder / "results").iterdir())) == 1
    assert smith("replay", folder).returncode == 0

    def lose(folder):
        shutil.rmtree(folder / "results")

    _, seen = stopped_and_resumed(smith, repo, first, "print(len(read.text))", between=lose)
    assert "NameError" in seen


def test_a_secret_is_neither_stored_nor_written_back_masked(smith):
    secret = "fj39Kq8sLx02mZp7Tn"
    repo = repo_of(smith, {"feed.ini": f"{LINES}token = {secret}\n"})
    first = "read = read_file('feed.ini')\nwrite_file('feed.ini', read.text)\nprint(read.text[-30:])"
    second = f"""{ATTEMPT}
attempt(lambda: write_file("feed.ini", read.text))
attempt(lambda: write_file("feed.ini", "token = [redacted]"))
print(run_command("git status --short").stdout or "unchanged")
"""
    folder, seen = stopped_and_resumed(smith, repo, first, second, "--setup", f"FEED_TOKEN={secret} true")
    assert "no text: it held a secret" in seen
    assert "stands for a secret" in seen
    assert "unchanged" in seen
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        assert secret.encode() not in (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()), path
