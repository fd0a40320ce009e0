"""What an editor sends besides words: pictures, links to files, and its own MCP servers."""

import base64
import json
import sys
from pathlib import Path

import pytest
import support
from acp import schema
from acp_support import editor
from support.model_server import ModelServer
from support.pictures import png
from support.repos import commit_all, put
from support.runs import block

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


def link(uri):
    return schema.ResourceContentBlock(type="resource_link", name="file", uri=uri)


async def test_the_model_sees_a_picture_and_linked_files_but_no_secret(smith):
    repo = commit_all(put(smith.folder / "repo", {"a b#1.txt": "first-text\n", "é.txt": "second-text\n"}))
    put(repo, {".env": "KEY=canary-51d2\n"})
    data = base64.b64encode(png(8, 8)).decode()
    blocks = [
        schema.ImageContentBlock(type="image", mime_type="image/jpeg", data=data),
        link((repo / "a b#1.txt").as_uri() + "#L1:1"),
        link((repo / "é.txt").as_uri().replace("file://", "file:")),
        link((repo / ".env").as_uri()),
    ]
    with ModelServer(["I see."]) as server:
        async with editor(smith, *server.flags) as client:
            await client.say(await client.new(repo), "Look", *blocks)
    sent = json.dumps(server.requests[0].body)
    assert f"data:image/png;base64,{data}" in sent
    assert "canary-51d2" not in sent
    assert "first-text" in sent
    assert "second-text" in sent


async def test_a_tool_of_the_editors_server_is_refused_and_then_always_allowed(smith):
    repo = commit_all(put(smith.folder / "repo", {"README": ""}))
    program = Path(support.__file__).with_name("mcp_sdk_server.py")
    servers = [schema.McpServerStdio(name="My sums", command=sys.executable, args=[str(program)], env=[])]
    with ModelServer([block("print(add(a=32))"), "Done."] * 3) as server:
        async with editor(smith, *server.flags) as client:
            session = await client.new(repo, servers)
            await client.say(session, "Add", answers=["reject_once"])
            await client.say(session, "Do add", answers=["allow_always"])
            await client.say(await client.new(repo, servers), "Add")
    assert len(client.questions) == 2
    assert "the user did not allow this tool" in server.requests[1].last
    assert "42" in server.requests[3].last
    assert "42" in server.requests[5].last


async def test_the_editors_broken_servers_are_left_out_of_a_new_session_and_a_loaded_one(smith):
    repo = commit_all(put(smith.folder / "repo", {"README": ""}))

    def program(name, command, *args):
        return schema.McpServerStdio(name=name, command=command, args=list(args), env=[])

    broken = [
        program("missing", str(smith.folder / "missing")),
        program("exits", "/bin/false"),
        program("empty", ""),
        schema.HttpMcpServer(type="http", name="misspelt", url="no url", headers=[]),
        schema.SseMcpServer(type="sse", name="old", url="no url", headers=[]),
    ]
    sums = program("sums", sys.executable, str(Path(support.__file__).with_name("mcp_sdk_server.py")))
    with ModelServer([block("print(add(a=32))"), "Done.", "Still here."]) as server:
        async with editor(smith, *server.flags) as client:
            session = await client.new(repo, [*broken, sums])
            await client.say(session, "Add", answers=["allow_once"])
            assert "42" in server.requests[1].last
            for each in broken:
                assert f"MCP server {each.name} is left out: " in client.updates.text()

            await client.agent.load_session(
                cwd=str(repo), session_id=session, mcp_servers=[program("sums", "/bin/false")]
            )
            _, seen = await client.say(session, "Hello")
            assert "Still here." in seen.text()
            assert "MCP server sums is left out: " in client.updates.text()


@pytest.mark.parametrize("flags", [["--no-repo"], ["--repo", "elsewhere"]])
async def test_a_session_is_listed_for_the_folder_that_the_editor_named(smith, flags):
    put(smith.folder / "elsewhere", {"README": ""})
    folders = [commit_all(put(smith.folder / "repo", {"README": ""})), put(smith.folder / "plain", {"README": ""})]
    with ModelServer(lambda _: "Hello.") as server:
        async with editor(smith, *server.flags, *flags) as client:
            sessions = [await client.new(folder) for folder in folders]
            for session in sessions:
                await client.say(session, "Hello")
            for folder, session in zip(folders, sessions, strict=True):
                listed = await client.agent.list_sessions(cwd=str(folder))
                assert [each.session_id for each in listed.sessions] == [session]
