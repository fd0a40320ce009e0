"""Odd trees, through every tool and the patch."""

import os
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.repos import CHECK, DONE, FIX, GIT_ENV, git, put, shell, snapshot, work

pytest_plugins = "support.repo_fixtures"
SOLVE = f"{FIX}\n{DONE}"


def tries(*calls):
    """A step that prints what each call gives or raises, with a mark between them."""
    lines = (f"try: print({call})\nexcept Exception as error: print('raised', error)\nprint('~~')" for call in calls)
    return "\n".join(lines)


def every_tool_on(path):
    return tries(
        f"read_file({path!r})",
        f"edit_file({path!r}, 'word', 'other')",
        "list_files() + list_files('.', '*')",
        "search_code('word')",
        f"search_code('word', {path!r})",
        "search_function_or_class_definition_in_code('add')",
        f"find_references('word', {path!r}, 1)",
        "run_tests()",
        "get_patch()",
    )


def test_fifos_and_sockets_block_nothing(tiered, repo, monkeypatch):
    monkeypatch.chdir(repo)
    os.mkfifo("pipe.py")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("server.sock")
        server.listen()
        connect = "python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('server.sock')\""
        makes = shell(f"mkfifo made.py; {connect}")
        rules = shell("mkdir sub; mkfifo sub/.gitignore; echo 1 >sub/new")
        steps = [every_tool_on("pipe.py"), every_tool_on("server.sock"), makes, every_tool_on("made.py")]
        run = work(tiered, repo, [*steps, tries("write_file('made.py', '')"), rules, SOLVE], *CHECK, "--apply")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    for seen in (run.seen[0], run.seen[1], run.seen[3]):
        assert seen.startswith("raised")
        assert "calc.py:1 " in seen.split("~~")[5]
    assert "raised" in run.seen[4]
    assert "not a regular file" in run.seen[3].split("~~")[0]
    assert run.files == ["calc.py", "sub/new"]
    assert (repo / "pipe.py").is_fifo()
    os.mkfifo(".gitignore")
    assert ".gitignore is a FIFO" in work(tiered, repo, [DONE], expect=2).process.stderr


def test_links_that_lead_out_show_and_change_nothing(tiered, repo, tmp_path):
    outside = put(tmp_path / "outside", {"notes.py": "word = 'private'\n"})
    links = {
        "file.py": outside / "notes.py",
        "folder": "../outside",
        "AGENTS.md": "file.py",
        "loop": "loop",
        "up": "..",
    }
    for name, target in links.items():
        (repo / name).symlink_to(target)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Links")
    before = snapshot(outside)
    writes = tries("write_file('file.py', 'x')", "write_file('folder/new.py', 'x')", "open('file.py').read()")
    steps = [every_tool_on("file.py"), every_tool_on("folder/notes.py"), every_tool_on("loop"), writes]
    replace = shell("rm folder; mkdir folder; echo mine >folder/notes.py")
    run = work(tiered, repo, [*steps, replace, SOLVE], *CHECK, "--apply")
    shutil.rmtree(run.folder / "originals")  # It holds the links that were replaced, which `everything` would follow.
    assert "private'" not in run.everything
    assert all(seen.startswith("raised") for seen in run.seen[:3])
    assert set(run.files) - {"file.py"} == {"calc.py", "folder", "folder/notes.py"}
    assert (repo / "folder/notes.py").read_text() == "mine\n"
    assert snapshot(outside) == before


def test_names_that_are_not_utf8_are_listed_searched_and_patched(tiered, repo):
    name, test = os.fsdecode(b"d\xe9j\xe0/caf\xe9.py"), os.fsdecode(b"test_\xff.txt")
    put(repo, {name: "def word(): pass\n", os.fsdecode(b"\xe9.env"): "", "new\nline": "word\n"})
    edits = "print(search_code('other'))\n" + shell("echo 1 >$'test_\\xff.txt'")
    run = work(tiered, repo, [every_tool_on("d\ufffdj\ufffd/caf\ufffd.py"), edits, SOLVE], *CHECK, "--apply")
    assert run.seen[0].startswith("1: def word(): pass")
    assert "j\ufffd/caf\ufffd.py:1 def other" in run.seen[1]
    assert run.files == ["calc.py", "d%E9j%E0/caf%E9.py", "test_%FF.txt"]
    assert run.report["repository"]["reproduction"]["tests"] == ["test_%FF.txt"]
    assert (repo / name).read_text() == "def other(): pass\n"
    assert (repo / test).read_text() == "1\n"


def test_git_lfs_files_are_their_contents(tiered, repo):
    assert shutil.which("git-lfs", path=GIT_ENV["PATH"]), "install git-lfs"
    git(repo, "lfs", "install", "--local")
    git(repo, "lfs", "track", "*.dat")
    put(repo, {"edited.dat": "a word\n", "kept.dat": b"\0\1" * 1000})
    for name in ("edited.dat", "kept.dat"):
        os.utime(repo / name, (1e9, 1e9))  # Git reads again what is as new as its index.
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Data")
    assert git(repo, "show", "HEAD:edited.dat").stdout.startswith(b"version ")
    before = snapshot(repo)
    undo = shell("rm kept.dat; git checkout kept.dat; wc -c kept.dat")
    run = work(tiered, repo, [shell("git status -s"), every_tool_on("edited.dat"), undo, SOLVE], *CHECK)
    assert "2000 kept.dat" in run.seen[2]
    assert run.seen[0].startswith("[exit code 0]")
    assert run.seen[1].startswith("1: a word")
    assert run.files == ["calc.py", "edited.dat"]
    assert b"-a word\n+a other\n" in run.patch
    assert snapshot(repo) == before


def peak_mb(*command):
    """A prefix under which the largest process's peak memory is the last word on standard error."""
    report = "import resource as r, subprocess as s, sys; code = s.call(sys.argv[1:]); "
    report += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss >> 10, file=sys.stderr); sys.exit(code)"
    return ("/usr/bin/python3", "-c", report, *command)


@pytest.mark.long
def test_a_file_of_one_line_of_100_mb_is_bounded_everywhere(smith, tier_prefix, repo):
    put(repo, {"bundle.js": b"word(add);" * 10_000_000})
    steps = [every_tool_on("bundle.js"), shell("cat bundle.js; echo >>bundle.js"), SOLVE]
    run = work(smith, repo, steps, *CHECK, prefix=peak_mb(*tier_prefix), timeout=600)
    read, edit, _, search, _, definition, *_ = run.seen[0].split("~~")
    assert "100 MB" in read
    assert "100 MB" in edit
    assert "bundle.js" in search
    assert "calc.py:1 " in definition
    assert max(map(len, run.seen)) < 17_000
    assert run.files == ["calc.py"]
    assert "as too large or unreadable: bundle.js" in run.process.stderr
    assert int(run.process.stderr.split()[-1]) < 500


def test_a_sparse_build_folder_of_20_gb_is_there_and_takes_no_room(tiered, repo):
    put(repo, {".gitignore": "build/\n"})
    for number in range(10):
        with put(repo, {f"build/{number}.o": "built"}).joinpath(f"build/{number}.o").open("r+b") as file:
            file.truncate(2 << 30)
    used = []

    def measure():
        du = subprocess.run(["du", "-sm", tiered.folder / "smith/cache"], capture_output=True, text=True, check=False)
        used.append(int(du.stdout.split()[0]))
        return SOLVE

    look = shell("head -c5 build/0.o; stat -c ' %s' build/9.o; rm build/1.o; echo new >build/2.o")
    run = work(tiered, repo, [every_tool_on("build/0.o"), look, measure], *CHECK)
    assert run.seen[0].startswith("raised")
    assert run.seen[1].startswith(f"built {2 << 30}\n[exit code 0]")
    assert run.files == ["calc.py"]
    assert used[0] < 50
    assert (repo / "build/2.o").stat().st_size == 2 << 30


def test_two_runs_at_once_see_nothing_of_each_other_and_only_one_patch_applies(tiered, repo):
    both = threading.Barrier(2, timeout=100)

    def solve(name):
        def together(step):
            return lambda: (both.wait(), step)[1]

        edit = f"edit_file('calc.py', 'a - b', 'a + b  # {name}')\nwrite_file({name!r}, '')"
        return work(tiered, repo, [together(edit), together("print(list_files())"), together(DONE)], *CHECK)

    before = snapshot(repo)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(solve, ["first", "second"])
    assert (first.files, second.files) == (["calc.py", "first"], ["calc.py", "second"])
    assert "second" not in first.seen[1]
    assert snapshot(repo) == before
    with ThreadPoolExecutor() as pool:
        applied = list(pool.map(lambda run: tiered("apply", run.folder), [first, second]))
    assert sorted(process.returncode for process in applied) == [0, 2]
    winner = "first" if applied[0].returncode == 0 else "second"
    assert f"# {winner}" in (repo / "calc.py").read_text()
    assert {"first", "second"} & set(os.listdir(repo)) == {winner}


@pytest.mark.parametrize("variable", ["HOME", "PWD"])
def test_the_workspace_is_at_the_path_that_a_link_gives_the_tree(smith, repo, tmp_path_factory, variable):
    link = tmp_path_factory.mktemp("links") / "home"
    link.symlink_to(repo.parent)
    linked = link / repo.name
    put(repo, {".env": "KEY=1"})
    before = snapshot(repo)
    check = f"cd {linked} && test ! -e .env && python3 -m unittest"
    work(smith, linked, [SOLVE], "--check", check, env={variable: str(link if variable == "HOME" else linked)})
    assert snapshot(repo) == before


def test_a_cmake_folder_that_was_made_through_a_link_is_reused(tiered, repo, tmp_path_factory):
    link = tmp_path_factory.mktemp("links") / "repo"
    link.symlink_to(repo)
    put(repo, {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(calc NONE)\n"})
    subprocess.run(["cmake", "-S", link, "-B", link / "build"], check=True, capture_output=True)
    assert f"={link}\n" in (repo / "build/CMakeCache.txt").read_text()
    check = "cmake -B build && python3 -m unittest"
    run = work(tiered, link, [SOLVE], "--check", check, cwd=link, env={"PWD": str(link)})
    assert run.files == ["calc.py"]


def test_none_is_no_answer_where_nothing_changed(smith, repo):
    run = work(smith, repo, ["final_answer(None)", f"{FIX}\nfinal_answer(None)"])
    assert "the answer is None" in run.seen[0]
    assert run.files == ["calc.py"]
