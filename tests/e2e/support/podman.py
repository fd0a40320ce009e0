"""A Podman with storage of its own, and our images built in it from the Containerfile."""

import fcntl
import os
import platform
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.smith import BUILD, ROOT

CONTAINERFILE = ROOT / "packaging" / "Containerfile"
BASE = "localhost/smith-test-base"
# Podman's paths end up in socket names, which are short. The folder lasts between runs, as a cache.
HOME = Path(tempfile.gettempdir()) / f"smith-test-podman-{os.getuid()}"

# runc and cgroupfs work on hosts with no systemd, and with either version of control groups.
ENGINE_SETTINGS = """
[containers]
default_ulimits = []
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
"""


class Podman:
    def __init__(self):
        self.env = {"CONTAINERS_CONF": str(HOME / "engine.conf"), "CONTAINERS_STORAGE_CONF": str(HOME / "storage.conf")}
        # Without root, Podman would keep its images and its state among the developer's own.
        self.env |= {"XDG_DATA_HOME": str(HOME / "data"), "XDG_RUNTIME_DIR": str(HOME / "runtime")}

    def command(self, *arguments):
        return ["env", *(f"{name}={value}" for name, value in self.env.items()), "podman", *map(str, arguments)]

    def __call__(self, *arguments, **options):
        run = subprocess.run(self.command(*arguments), capture_output=True, text=True, check=False, **options)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    def containers(self):
        return self("ps", "--all", "--format", "{{.Names}}").split()

    def build(self, target, tag, *flags):
        with tempfile.TemporaryDirectory() as context:
            build = ["build", "--layers", "--network=host", "--pull-never", f"--build-arg=BASE={BASE}", *flags]
            self(*build, "--target", target, "-t", tag, "-f", CONTAINERFILE, context)

    def build_smith_image(self, tag):
        """With the binaries under test in place of the Containerfile's own build."""
        with tempfile.TemporaryDirectory() as built:
            for part in ("bin", "libexec"):
                shutil.copytree(BUILD / part, Path(built) / "source" / "build" / part)
            self.build("smith", tag, f"--build-context=build={built}")
        self("image", "prune", "--force")  # The images of earlier binaries.


@contextmanager
def bare_podman():
    """One test at a time, so that each can count the containers."""
    HOME.mkdir(mode=0o711, exist_ok=True)
    with open(HOME / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (HOME / "engine.conf").write_text(ENGINE_SETTINGS)
        (HOME / "storage.conf").write_text(
            f'[storage]\ndriver = "overlay"\ngraphroot = "{HOME}/images"\nrunroot = "{HOME}/run"\n'
        )
        (HOME / "runtime").mkdir(mode=0o700, exist_ok=True)
        podman = Podman()
        # The tests remove every container that they find.
        assert Path(podman("info", "--format", "{{.Store.GraphRoot}}").strip()).is_relative_to(HOME)
        try:
            yield podman
        finally:
            if os.getuid() != 0:
                podman("system", "migrate")  # Ends the process that holds its user namespace.


@contextmanager
def exclusive_podman():
    """With the sandbox's image."""
    with bare_podman() as podman:
        if BASE not in podman("images"):
            # No registry is needed: the base is made of this system's own packages.
            suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
            archive = HOME / "base.tar"
            subprocess.run(["mmdebstrap", "--quiet", "--variant=apt", suite, archive], check=True)
            podman("import", "--quiet", archive, BASE)
            archive.unlink()
        podman.build("sandbox", "localhost/agent-smith-sandbox")
        yield podman
