"""`cmake --install` and the two packages. scripts/test-install tries them in systems that have nothing else."""

import os
import re
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import hosts
from support.smith import BUILD, ROOT

pytestmark = pytest.mark.long

# Covers the checkout and the build with empty folders, in a mount namespace of its own.
HIDE = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec setpriv "$@"'


def output_of(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def files_in(folder):
    return {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def public():
    with tempfile.TemporaryDirectory(prefix="smith-test-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


def assert_is_whole(prefix, stripped):
    files = files_in(prefix)
    built = {f"libexec/smith/{name}" for name in files_in(BUILD / "libexec/smith") if not name.endswith(".pyc")}
    assert built <= files.keys()
    for part in ("man1/smith.1", "completions/smith", "/_smith", "/smith.fish", "/LICENSE", "docs/install.md"):
        assert any(name.startswith("share/") and part in name for name in files), part
    for path in prefix.rglob("*"):
        assert path.is_symlink() or stat.S_IMODE(path.stat().st_mode) in (0o644, 0o755), path
    for name, path in files.items():
        content = path.read_bytes()
        if stripped or not content.startswith(b"\x7fELF"):
            assert not re.search(rb"(?<![\w./-])" + re.escape(bytes(ROOT)) + b"/", content), name
        if stripped and content.startswith(b"\x7fELF"):
            assert ".symtab" not in output_of("readelf", "--sections", path), name


def assert_byte_code_is_used(prefix):
    said = subprocess.run(
        ["/usr/bin/python3", "-SsBv", "-c", "import runner.serve"],
        env={"PYTHONPATH": str(prefix / "libexec/smith/python")},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    sources = re.findall(rf"code object from '?({re.escape(str(prefix))}[^'\n]*)", said)
    assert sources
    assert all(source.endswith(".pyc") for source in sources), sources


def assert_a_user_solves_tasks(prefix, public):
    """Through a link, from another folder, and with nothing of the checkout in reach."""
    (public / "links").mkdir(mode=0o755)
    (public / "links/smith").symlink_to(prefix / "bin/smith")
    shutil.copytree(Path(__file__).with_name("support"), public / "support")
    output_of("chmod", "-R", "a+rX", public / "support", public / "links")
    with hosts.smith_as("ordinary", prefix) as user:
        if os.getuid() == 0:
            enter, become = (), (f"--reuid={hosts.ORDINARY_ID}", f"--regid={hosts.ORDINARY_ID}", "--clear-groups")
        else:
            enter, become = ("--map-current-user", "--keep-caps"), ("--inh-caps=-all", "--ambient-caps=-all")
        said = output_of(
            *("unshare", *enter, "--mount", "sh", "-c", HIDE, "sh", BUILD, ROOT, *become),
            *("/usr/bin/python3", "-B", "-m", "support.first_tasks"),
            env=user.env | {"PATH": f"{public}/links:/usr/bin:/bin"},
            cwd=public,
        )
    assert "Both tasks are solved" in said


def test_an_installation_works_after_it_is_moved(public):
    staged = public / "staged"
    output_of("cmake", "--install", BUILD, "--prefix", "/opt/x", env=os.environ | {"DESTDIR": str(staged)}, umask=0o022)
    assert [path.name for path in staged.glob("*/*")] == ["x"]
    prefix = public / "an odd {place}"
    shutil.copytree(staged / "opt/x", prefix, copy_function=shutil.copy)
    shutil.rmtree(staged)

    assert_is_whole(prefix, stripped=False)
    assert_byte_code_is_used(prefix)
    assert_a_user_solves_tasks(prefix, public)
    profile = output_of(prefix / "libexec/smith/allow-namespaces", "--print")
    assert f' "{public}/an odd \\{{place\\}}/libexec/smith/smith-box"' in profile

    # To remove it, a user deletes what the manual lists.
    listed = re.findall(r"^\| `((?:bin|libexec|share)/.*?)` ", (ROOT / "docs/install.md").read_text(), re.MULTILINE)
    output_of("rm", "-r", *listed, cwd=prefix)
    assert files_in(prefix) == {}


def test_the_packages(public):
    """One test, so that they are made once."""
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", public / "made", umask=0o077)
    (deb,), (tarball,) = public.glob("made/*.deb"), public.glob("made/*.tar.gz")

    depends = output_of("dpkg-deb", "--field", deb, "Depends").strip()
    needed = {"libc6", "libssl3", "libedit2", "libcurl4", "libmicrohttpd12", "python3", "git", "ripgrep"}
    assert needed <= {name.removesuffix("t64") for name in re.split(r"[ ,]+", depends)}
    assert "utf8proc" not in depends
    assert {line.split()[1] for line in output_of("dpkg-deb", "--contents", deb).splitlines()} == {"root/root"}

    for name, unpack, top in (
        ("deb", ("dpkg-deb", "--extract", deb, "."), "usr"),
        ("tarball", ("tar", "--strip-components=1", "-xpf", tarball), ""),
    ):
        (public / name).mkdir()
        output_of(*unpack, cwd=public / name)
        (public / name).chmod(0o755)
        assert_is_whole(public / name / top, stripped=True)
        assert_a_user_solves_tasks(public / name / top, public / name)

    assert_byte_code_is_used(public / "tarball")
    assert f"\nDepends: {depends}\n" in (public / "tarball/share/doc/agent-smith/DEPENDENCIES").read_text()
