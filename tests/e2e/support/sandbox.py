"""Pipes scripts to `smith sandbox`, behind a chosen set of walls."""

import json
import subprocess
import textwrap

from support.hosts import NO_USER_NAMESPACES

PYTHON_WALLS = ["static_check", "allow_list", "audit_hook"]
# What a test needs in order to try a wall. The Python walls stay up around these modules.
SYSTEM_MODULES = ["asyncio", "ctypes", "errno", "fcntl", "glob", "mmap", "numpy", "os", "random", "signal", "socket"]
SYSTEM_MODULES += ["subprocess", "termios", "threading", "time"]

# Each host's name, the walls that the config turns off, and whether the kernel refuses user namespaces.
HOSTS = {
    "every-wall": ([], False),
    "kernel-alone": (PYTHON_WALLS, False),
    "namespaces-alone": ([*PYTHON_WALLS, "landlock", "cgroup"], False),
    "landlock-alone": ([*PYTHON_WALLS, "cgroup"], True),
}

# Defines attempt(), which prints how a call went.
ATTEMPT = """
def attempt(name, action):
    try:
        print(name, "reached", action())
    except OSError as error:
        print(name, "refused")
"""


class Sandbox:
    def __init__(self, smith, host="every-wall"):
        self.smith = smith
        self.host = host
        self.walls_off, refuses = HOSTS[host]
        self.prefix = NO_USER_NAMESPACES if refuses else ()

    def arguments(self, **config):
        path = self.smith.folder / "config.json"
        path.write_text(json.dumps({"authorized_imports": SYSTEM_MODULES, "disabled_walls": self.walls_off} | config))
        return "sandbox", path

    def __call__(self, script, flags=(), options=None, **config):
        arguments = self.arguments(**config)
        script = ATTEMPT + textwrap.dedent(script)
        return self.smith(*arguments, *flags, stdin=script, prefix=self.prefix, **options or {})

    def start(self, script, flags=(), options=None, **config):
        process = self.smith.start(*self.arguments(**config), *flags, prefix=self.prefix, **options or {})
        process.stdin.write(textwrap.dedent(script))
        process.stdin.close()
        return process

    def control(self, script, env=None, **popen):
        """The output of the same script with no sandbox, as the same user."""
        command = ["/usr/bin/python3", "-c", ATTEMPT + textwrap.dedent(script)]
        options = {"cwd": self.smith.folder, "env": self.smith.env | (env or {})} | self.smith.popen | popen
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=120, **options).stdout


def outcomes(output):
    """What attempt() printed, as {name: "reached" or "refused"}."""
    lines = [line.split() for line in output.splitlines()]
    return {words[0]: words[1] for words in lines if words[1:2] in (["reached"], ["refused"])}
