"""The official TypeScript SDKs as our clients, and the reference servers as our peers."""

import contextlib
import json
import shlex
import socket
import subprocess
from pathlib import Path

import pytest
from node import MODULES, NODE, program
from support.mcp_host import TOKEN, http_server


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("sdk", ["v1", "legacy", "modern"])
def test_typescript_sdk(smith, sdk, transport):
    with http_server(smith, "--no-repo") if transport == "http" else contextlib.nullcontext() as server:
        command = [NODE, Path(__file__).parent / "sdk_client.mjs", sdk, server.url if server else smith.program]
        env = smith.env | {"SMITH_NODE_MODULES": str(MODULES), "SMITH_MCP_TOKEN": TOKEN}
        seen = json.loads(subprocess.check_output(command, env=env, timeout=120))
    expected = {"tools": ["python", "run_tests"], "prompts": ["manual"], "cancelled": True, "answer": "42"}
    assert seen == expected | {"handle": sdk == "modern"}


@pytest.fixture(params=["stdio", "http"])
def everything(request):
    if request.param == "stdio":
        yield "--mcp-stdio", shlex.join([*program("server-everything"), "stdio"])
        return
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*program("server-everything"), "streamableHttp"]
    with subprocess.Popen(command, env={"PORT": str(port)}, stderr=subprocess.PIPE, text=True) as server:
        assert any("listening" in line for line in server.stderr)
        yield "--mcp-server", f"http://127.0.0.1:{port}/mcp"
        server.kill()


def test_everything_server(smith, everything):
    script = """
print(echo("hi"))
print(get_sum(2, b=3))
print(get_tiny_image())
print(trigger_long_running_operation(duration=0.2, steps=2))
print(len(read_resource(list_resources().split()[0])) > 100)
print(prompt_args_prompt("Oslo"))
"""
    done = smith("sandbox", *everything, stdin=script)
    for part in ["Echo: hi", "is 5", "[image/png, ", "completed", "\nTrue\n", "weather in Oslo"]:
        assert part in done.stdout, done.stdout + done.stderr


def test_filesystem_server(smith, tmp_path):
    script = f"""
path = {str(tmp_path / "note.txt")!r}
write_file(path, "café")
edit_file(path, [{{"oldText": "café", "newText": "thé"}}])
print(read_text_file(path))
try:
    read_text_file(path + ".missing")
except Exception as error:
    print(error)
"""
    done = smith("sandbox", "--mcp-stdio", shlex.join([*program("server-filesystem"), str(tmp_path)]), stdin=script)
    assert done.stdout.startswith("thé\nENOENT"), done.stdout + done.stderr
