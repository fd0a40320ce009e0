"""The wheel, made of this build and installed in a new environment. scripts/test-install tries it in a bare system."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from support.smith import BUILD, ROOT

pytestmark = pytest.mark.long

# The libraries that every Linux system has, by the manylinux standard.
SYSTEM_LIBRARIES = ("libc.", "libm.", "libresolv.", "libz.", "libstdc++.", "libgcc_s.")


def output_of(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_installing_the_wheel_is_all_the_set_up(tmp_path):
    output_of(ROOT / "scripts/make-wheel", BUILD, tmp_path)
    (wheel,) = tmp_path.glob("agent_smith-*-cp310-abi3-manylinux_*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"agent_smith/py.typed", "agent_smith/_native.pyi"} <= set(names)
    assert not [name for name in names if name.endswith(".pyc")]

    environment = tmp_path / "an environment"
    output_of(sys.executable, "-m", "venv", "--without-pip", environment)
    output_of(sys.executable, "-m", "pip", "--python", environment, "install", wheel)
    (program,) = environment.glob("lib/*/site-packages/agent_smith/bin/smith")
    for line in output_of("ldd", program, program.parents[1] / "_native.abi3.so").splitlines():
        assert "=>" not in line or line.strip().startswith(SYSTEM_LIBRARIES) or str(environment) in line, line

    shutil.copytree(ROOT / "tests/e2e/support", tmp_path / "support")
    variables = {"PATH": f"{environment}/bin:/usr/bin:/bin", "HOME": str(tmp_path)}
    assert "The package works" in output_of("python", "-m", "support.first_sandbox", env=variables, cwd=tmp_path)
