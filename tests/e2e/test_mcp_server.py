"""`smith mcp`, with the official Python SDK as its client."""

import asyncio
import base64
import json
import subprocess

import jsonschema
import pytest
from mcp import MCPError
from support.hosts import NO_USER_NAMESPACES
from support.mcp_host import MODERN, Caller, connect, http_client, http_server, modern_request
from support.smith import shared_data

pytestmark = pytest.mark.anyio
each_era = pytest.mark.parametrize("era", ["legacy", "modern"])
each_transport = pytest.mark.parametrize("transport", ["stdio", "http"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repo(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "sums.py").write_text("def add(a, b):\n    return a - b\n")
    script = "git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Start"
    subprocess.run(["sh", "-c", script], cwd=folder, check=True)
    return folder


@each_era
@each_transport
async def test_python_keeps_its_variables_through_errors_and_cancellation(smith, transport, era):
    async with connect(smith, transport, era, "--no-repo") as client:
        assert client.protocol_version == {"legacy": "2025-11-25", "modern": MODERN}[era]
        tool, _ = (await client.list_tools()).tools
        assert (tool.name, tool.annotations.open_world_hint) == ("python", False)
        assert "Imports: " in (await client.get_prompt("manual")).messages[0].content.text

        call = Caller(client)
        assert await call("python", code="x = 6\nprint('set')") == "set"
        assert (call.session is not None) == (era == "modern")
        raised = await call.result("python", code="1 / 0")
        assert (raised.is_error, "ZeroDivisionError" in raised.content[0].text) == (True, True)

        running = asyncio.Event()

        async def progress(done, total, message):
            if done > 0:
                running.set()

        endless = asyncio.create_task(call.result("python", progress, code="x = 0\nwhile True: pass"))
        await asyncio.wait_for(running.wait(), 120)
        endless.cancel()
        assert await call("python", code="x * 7") == "42"


@each_era
async def test_clients_see_nothing_of_each_other(smith, era):
    with http_server(smith, "--no-repo") as server:
        async with http_client(server.url, era) as first, http_client(server.url, era) as second:
            mine, yours = Caller(first), Caller(second)
            await mine("python", code="secret = 1\nopen('/tmp/agent/note', 'w').close()")
            for probe, error in [("secret", "NameError"), ("open('/tmp/agent/note')", "FileNotFoundError")]:
                assert error in (await yours.result("python", code=probe)).content[0].text
                await mine("python", code=probe)
            unknown = await second.call_tool("python", {"code": "secret", "session": "0" * 32})
            assert "no such session" in unknown.content[0].text


async def test_without_a_repository_run_tests_tries_code_on_asserts(smith):
    async with connect(smith, "stdio", "legacy", "--no-repo") as client:
        call = Caller(client)
        tests = ["assert double(2) == 4", "assert double(3) == 6"]
        right = await call("run_tests", code="def double(n):\n    return 2 * n", test_list=tests)
        wrong = await call("run_tests", code="def double(n):\n    return n * n", test_list=tests)
        broken = await call("run_tests", code="def double(", test_list=tests)
    assert json.loads(right) == {"success": True, "output": "ALL TESTS PASSED"}
    assert [json.loads(each)["success"] for each in (wrong, broken)] == [False, False]
    assert "double(3)" in json.loads(wrong)["output"]


async def test_a_host_gets_short_text_whole_fields_and_pictures(smith, repo):
    picture, lines = b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "line\n" * 500
    (repo / "logo.png").write_bytes(picture)
    (repo / "long.txt").write_text(lines)
    async with connect(smith, "stdio", "legacy", "--repo", repo) as client:
        call = Caller(client)
        read = await call.result("read_file", filepath="long.txt")
        assert read.content[0].text.endswith("go on with start_line=201]")
        assert read.structured_content == {"output": read.content[0].text, "text": lines}
        direct = await call.result("read_file", filepath="logo.png")
        for result in direct, await call.result("python", code="read_file('logo.png')"):
            image = result.content[1]
            assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", picture)


@each_era
@each_transport
async def test_an_edit_reaches_the_patch_and_not_the_repository(smith, repo, transport, era):
    async with connect(smith, transport, era, "--repo", repo) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["read_file"].annotations.read_only_hint
        assert not tools["edit_file"].annotations.read_only_hint
        assert "edit_file(filepath" in (await client.get_prompt("manual")).messages[0].content.text

        call = Caller(client, lambda tool: "session" in tools[tool].input_schema["properties"])
        await call("edit_file", filepath="sums.py", old_str="a - b", new_str="a + b")
        uri = f"smith://patch/{call.session}" if call.session else "smith://patch"
        assert "a + b" in await call("python", code="print(read_file('sums.py'))")
        patch = (await client.read_resource(uri)).contents[0].text

    assert "a - b" in (repo / "sums.py").read_text()
    subprocess.run(["git", "apply"], cwd=repo, input=patch, text=True, check=True)
    assert "a + b" in (repo / "sums.py").read_text()


async def test_each_http_client_has_its_own_files_and_keeps_them_in_a_full_server(smith, repo):
    with http_server(smith, "--repo", repo, "--max-sessions", 2) as server:
        async with http_client(server.url, "legacy") as first, http_client(server.url, "modern") as second:
            mine, yours = Caller(first), Caller(second)
            await mine("write_file", filepath="mine.txt", content="mine")
            assert "mine.txt" not in await Caller(second)("list_files")
            await yours("write_file", filepath="yours.txt", content="yours")
            assert "sessions are in use" in (await second.call_tool("list_files")).content[0].text
            patch = await mine("get_patch")
            assert ("mine.txt" in patch, "yours.txt" in patch) == (True, False)
            assert "pass the session" in (await second.call_tool("get_patch")).content[0].text
            with pytest.raises(MCPError, match="smith://patch/HANDLE"):
                await second.read_resource("smith://patch")


async def test_python_calls_that_change_no_file_do_not_fill_the_server(smith, repo):
    with http_server(smith, "--repo", repo, "--max-sessions", 2) as server:
        async with http_client(server.url, "modern") as client:
            writer = Caller(client)
            await writer("python", code="open('mine.txt', 'w').write('mine')")
            for _ in range(3):
                assert await Caller(client)("python", code="6 * 7") == "42"
            assert "mine.txt" in await writer("get_patch")


def legacy_call(number, **arguments):
    params = {"name": "python", "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})


def converse(smith, lines, *args, **options):
    """The response to each line, by its id. All are sent before any is read."""
    with smith.start("mcp", *args, **options) as server:
        print(*lines, sep="\n", file=server.stdin, flush=True)
        responses = [json.loads(server.stdout.readline()) for _ in lines]
        assert server.communicate(timeout=120)[0] == ""
    assert server.returncode == 0
    return {response["id"]: response for response in responses}


def test_calls_sent_at_once_run_in_order(smith):
    lines = [legacy_call(0, code="seen = []"), *(legacy_call(n, code=f"seen += [{n}]\nseen") for n in range(1, 10))]
    assert converse(smith, lines, "--no-repo")[9]["result"]["content"][0]["text"].strip() == str(list(range(1, 10)))


def test_calls_that_outlast_the_input_are_told_so(smith):
    lines = [legacy_call(1, code="import time\ntime.sleep(600)"), legacy_call(2, code="1")]
    responses = map(json.loads, smith("mcp", "--no-repo", stdin="\n".join(lines)).stdout.splitlines())
    assert [(each["id"], "the input ended" in each["error"]["message"]) for each in responses] == [(1, True), (2, True)]


@pytest.mark.parametrize("prefix", [(), NO_USER_NAMESPACES], ids=["namespaces", "landlock"])
def test_sessions_on_one_connection_have_their_own_files(any_user, prefix):
    read = "open('/tmp/agent/note').read()"
    write = "open('/tmp/agent/note', 'w').write('mine')"
    with any_user.start("mcp", "--no-repo", prefix=prefix) as server:

        def ask(**arguments):
            print(legacy_call(1, **arguments), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]["content"][0]["text"]

        ask(code=write)
        assert "FileNotFoundError" in ask(code=read, session="new")
        assert "mine" in ask(code=read)


@pytest.mark.parametrize("version", ["2025-06-18", "2025-11-25", MODERN])
def test_results_fit_the_official_schema(smith, repo, version):
    schema = json.loads(shared_data(f"mcp-schema/{version}.schema.json").read_text())
    opening = {"InitializeResult": ("initialize", {"protocolVersion": version})}
    requests = ({"DiscoverResult": ("server/discover", {})} if version == MODERN else opening) | {
        "ListToolsResult": ("tools/list", {}),
        "ListResourcesResult": ("resources/list", {}),
        "ListResourceTemplatesResult": ("resources/templates/list", {}),
        "ListPromptsResult": ("prompts/list", {}),
        "CallToolResult": ("tools/call", {"name": "python", "arguments": {"code": "1"}}),
        "ReadResourceResult": ("resources/read", {"uri": "smith://patch"}),
        "GetPromptResult": ("prompts/get", {"name": "manual"}),
    }
    lines = []
    for kind, (method, params) in requests.items():
        legacy = {"jsonrpc": "2.0", "method": method, "params": params}
        request = json.loads(modern_request(method, **params)[0]) if version == MODERN else legacy
        lines.append(json.dumps(request | {"id": kind}))
    definitions = "$defs" if "$defs" in schema else "definitions"
    validator = jsonschema.validators.validator_for(schema)
    for kind, response in converse(smith, lines, "--repo", repo).items():
        validator(schema | {"$ref": f"#/{definitions}/{kind}"}).validate(response["result"])
