"""`smith mcp` against the reference filesystem server, and against ripgrep."""

import json
import statistics
import subprocess
import time
from contextlib import contextmanager
from functools import partial

from measure import PEERS, compare, expect, run
from support.repos import CALC, commit_all, put

FILESYSTEM_SERVER = (
    PEERS / "node/bin/node",
    PEERS / "npm/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
)
PATTERNS = ("def get_queryset", r"class \w+Middleware\b", "ImproperlyConfigured")


class Host:
    """The least of an MCP client, so that its own time does not hide the server's."""

    def __init__(self, process):
        self.process = process
        self.sent = 0

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        self.sent += 1
        self.send(id=self.sent, method=method, params=params)
        answer = json.loads(self.process.stdout.readline() or "{}")
        expect("result" in answer and not answer["result"].get("isError"), self.process.args, answer)
        return answer["result"]

    def call(self, tool, **arguments):
        """Gives the milliseconds and the text."""
        start = time.perf_counter()
        result = self.ask("tools/call", name=tool, arguments=arguments)
        return (time.perf_counter() - start) * 1000, result["content"][0]["text"]


@contextmanager
def serving(command, env):
    """Gives a host that has the server's list of tools."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=env, cwd=env["HOME"], **pipes) as process:
        host = Host(process)
        host.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "b", "version": "1"})
        host.send(method="notifications/initialized")
        expect(host.ask("tools/list")["tools"], command)
        yield host
        _, warnings = process.communicate()
    expect(b"the sandbox" not in warnings, warnings)


def mcp(bench):
    """`smith mcp`: the start, and a small read"""
    repo = commit_all(put(bench.folder / "repo", CALC))

    def start_and_read(command, tool, **arguments):
        start = time.perf_counter()
        with serving(command, bench.smith.env) as host:
            started = (time.perf_counter() - start) * 1000
            times, texts = zip(*(host.call(tool, **arguments) for _ in range(1000)), strict=True)
        expect(all("return a - b" in text for text in texts), command, texts[0])
        return started, statistics.median(times)

    ours = partial(start_and_read, (bench.smith.program, "mcp", "--repo", repo), "read_file", filepath="calc.py")
    theirs = partial(start_and_read, (*FILESYSTEM_SERVER, repo), "read_text_file", path=str(repo / "calc.py"))
    samples = bench.in_turn({"smith": ours, "the reference filesystem server": theirs})
    for at, work in enumerate(("from its start to the list of tools", "a small read")):
        yield compare(f"`smith mcp`: {work}", {name: [s[at] for s in each] for name, each in samples.items()}, "ms")


def search(bench):
    """`search_code` over Django"""
    [source] = PEERS.glob("Django-*/")
    repo = bench.folder / "django"
    subprocess.run(["cp", "-a", source, repo], check=True)
    commit_all(repo)
    found = {}

    def ripgrep(pattern):
        taken, said = run(("rg", "--line-number", pattern, repo), bench.smith.env)
        found[pattern] = [":".join(line.removeprefix(str(repo)).split(":")[:2]) for line in said.splitlines()]
        return taken

    def ours(pattern):
        taken, text = host.call("search_code", pattern=pattern)
        *hits, more = text.splitlines()
        shown = {hit.split()[0].removeprefix("/testbed") for hit in hits}
        expect(shown <= set(found[pattern]) and more.startswith(f"[{len(found[pattern]) - len(hits)} more"), text)
        return taken

    def each_pattern(look):
        return statistics.mean(look(pattern) for pattern in PATTERNS * 3)

    with serving((bench.smith.program, "mcp", "--repo", repo), bench.smith.env) as host:
        for look in (ripgrep, ours):  # Fills the caches.
            each_pattern(look)
        samples = bench.in_turn({"smith": partial(each_pattern, ours), "ripgrep": partial(each_pattern, ripgrep)})
    yield compare(search.__doc__, samples, "ms")
