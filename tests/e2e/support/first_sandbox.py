"""What a user does first with an installed wheel. It needs nothing but that wheel:

python -m support.first_sandbox
"""

import subprocess
import sys
from pathlib import Path

import agent_smith
from support.model_server import ModelServer
from support.runs import block


def main():
    assert agent_smith.__file__.startswith(sys.prefix)
    options = {"functions": {"double": lambda number: 2 * number}, "preload": ["json"], "timeout": 2}
    with agent_smith.Pool(size=1, **options) as pool, pool.sandbox() as box:
        assert box.run("import sys\ny = double(x)\nsys.version, y", {"x": 21}).value == (sys.version, 42)
        assert {"namespaces", "landlock", "seccomp"} <= set(box.walls)
        assert box.run("y = 0\nwhile True: pass").error.name == "TimeoutError"
        with box.fork() as twin:
            assert twin.run("y").value == 42

    with ModelServer([block("final_answer(6 * 7)")]) as server:
        assert agent_smith.run("Multiply.", model="scripted", base_url=server.url).solution == "42"
    smith = Path(sys.prefix, "bin/smith")
    assert subprocess.run([smith, "sandbox"], input="1 + 2", stdout=subprocess.PIPE, text=True).stdout == "3\n"
    print("The package works.")


if __name__ == "__main__":
    main()
