"""What `preload` shares between the sandboxes of a pool, and what it must not."""

import sys

import pytest

from agent_smith import Pool


@pytest.fixture
def pool_with(tmp_path, monkeypatch):
    def make(source):
        (tmp_path / "mine.py").write_text(f"import os\nprint('loading')\ntoken = os.urandom(8)\n{source}")
        monkeypatch.setattr("sys.path", [str(tmp_path), *sys.path])
        return Pool(size=1, preload=["mine"], allow_read=[tmp_path], rollback=False)

    return make


def in_two_sandboxes(pool, code):
    results = []
    for _ in range(2):
        with pool.sandbox() as box:
            results.append(box.run(code))
    assert [result.error for result in results] == [None, None]
    return [result.value for result in results]


def test_a_module_is_imported_once_and_sees_nothing_of_the_user(pool_with, tmp_path, monkeypatch):
    monkeypatch.setenv("CANARY", "secret")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with pool_with("seen = dict(os.environ)\nhome = os.listdir(os.path.expanduser('~'))") as pool:
        first, second = in_two_sandboxes(pool, "import mine\nmine.token, mine.home, 'CANARY' in mine.seen")
    assert first == second
    assert first[1:] == ([], False)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]


@pytest.mark.parametrize(
    ("source", "use"),
    [
        ("import mmap\nheld = mmap.mmap(-1, 8)", "mine.held[0] += 1\nmine.held[0]"),
        ("held = open(__file__, 'rb', 0)", "len(mine.held.read(1))"),
    ],
)
def test_a_module_that_holds_shared_memory_or_a_file_is_imported_in_each_jail(pool_with, source, use):
    with pool_with(source) as pool:
        assert in_two_sandboxes(pool, f"import mine\n{use}") == [1, 1]


def test_each_sandbox_has_random_numbers_of_its_own():
    code = "import numpy, random, tempfile\nnumpy.random.random(), random.random(), tempfile.mkdtemp()"
    with Pool(size=1, preload=["numpy.random", "random", "tempfile"]) as pool:
        first, second = in_two_sandboxes(pool, code)
    assert all(one != other for one, other in zip(first, second, strict=True))


def test_pandas_and_matplotlib_are_shared_and_still_plot(pool_with):
    with pool_with("import pandas\nimport matplotlib.pyplot as plt") as pool:
        assert len(set(in_two_sandboxes(pool, "import mine\nmine.token"))) == 1
        with pool.sandbox() as box:
            result = box.run("import mine\nmine.pandas.Series([1, 2]).plot()\nmine.plt.show()")
    assert (result.error, result.stderr, [image.data[:4] for image in result.images]) == (None, "", [b"\x89PNG"])
