"""How the scripts install packages, with the real apt and dpkg on a root and a repository of the test's own."""

import os
import subprocess

import pytest
from support.repos import put
from support.smith import ROOT

UNITS = "lib/systemd/system"
# Each package's further control fields, and its files.
PACKAGES = {
    "engine": ("", {}),
    "rival": ("Conflicts: engine\n", {}),
    "daemon": ("", {f"{UNITS}/awkward.service": "", f"{UNITS}/daemon.service": ""}),
    "interrupted": ("Depends: daemon\n", {"DEBIAN/postinst": "#!/bin/sh\nkill -INT -$SCRIPT_GROUP\n"}),
}


class System:
    def __init__(self, folder):
        self.root, self.calls = folder / "root", folder / "calls"
        for name in ("etc/apt/apt.conf.d", "etc/apt/preferences.d", "var/cache/apt", "var/lib/apt", "var/log/apt"):
            (self.root / name).mkdir(parents=True)
        options = [f"--root={self.root}", f"--log={folder}/dpkg.log", "--force-not-root", "--force-script-chrootless"]
        settings = f'Dir "{self.root}/";\nDir::State::status "{self.root}/var/lib/dpkg/status";\n'
        settings += 'APT::Sandbox::User "root";\nDpkg::Use-Pty "false";\n'
        settings += "".join(f'DPkg::Options:: "{option}";\n' for option in options)
        files = {
            "apt.conf": settings,
            "root/var/lib/dpkg/status": "",
            "root/etc/apt/sources.list": f"deb [trusted=yes] file:{folder}/repository ./\n",
            # The real sudo would drop the variables that keep apt in this root.
            "bin/sudo": '#!/bin/sh\nexec "$@"\n',
            "bin/systemctl": f'#!/bin/sh\necho "$*" >>{self.calls}\n[ "$3" != awkward.service ]\n',
        }
        put(folder, files)
        for program in (folder / "bin").iterdir():
            program.chmod(0o755)
        self.env = {
            "PATH": f"{folder}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "APT_CONFIG": str(folder / "apt.conf"),
            "DPKG_ADMINDIR": str(self.root / "var/lib/dpkg"),
        }
        publish(folder)
        assert self.installed() == [], "this must not be the machine's own database"

    def shell(self, command):
        script = f". {ROOT}/scripts/common.sh; export SCRIPT_GROUP=$$; {command}"
        options = {"capture_output": True, "text": True, "timeout": 120, "start_new_session": True}
        return subprocess.run(["bash", "-c", script], env=self.env, stdin=subprocess.DEVNULL, check=False, **options)

    def installed(self):
        return self.shell("installed_packages").stdout.split()


def publish(folder):
    (folder / "repository").mkdir()
    for name, (fields, files) in PACKAGES.items():
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: t <t@localhost>\nDescription: t\n"
        source = put(folder / "sources" / name, files | {"DEBIAN/control": control + fields})
        for path in (source / "DEBIAN", *source.glob("DEBIAN/postinst")):
            os.chmod(path, 0o755)
        subprocess.run(["dpkg-deb", "--build", source, folder / "repository"], check=True, capture_output=True)
    index = subprocess.run(["dpkg-scanpackages", "."], cwd=folder / "repository", check=True, capture_output=True)
    (folder / "repository/Packages").write_bytes(index.stdout)


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


def test_a_conflicting_package_is_not_removed(system):
    first = system.shell("install_packages engine")
    assert first.returncode == 0, first.stderr
    refused = system.shell("install_packages rival")
    assert (refused.returncode, "No package was removed" in refused.stderr) == (1, True)
    assert system.installed() == ["engine"]
    # Left to itself, apt does remove it.
    system.shell("apt-get install -y rival")
    assert system.installed() == ["rival"]


@pytest.mark.parametrize("package", ["daemon", "interrupted"])
def test_each_new_service_is_disabled(system, package):
    done = system.shell(f"install_packages {package}")
    assert (done.returncode == 0) == (package == "daemon"), done.stderr
    assert "awkward.service could not be disabled" in done.stderr
    assert "disable daemon.service" in system.calls.read_text()
