"""`smith acp`, driven by the protocol's official Python SDK. The schema checks every message that it sends."""

import asyncio
import base64
import json
import sys

import pytest
from acp import RequestError, schema
from acp_support import SLOW_STEP, diffs, editor
from support.model_server import Failure, ModelServer, Reply, Stall
from support.pictures import png
from support.provider_server import ProviderServer, Turn
from support.repos import CALC, CHECK, DONE, FIX, commit_all, put
from support.runs import block
from support.smith import ROOT

pytestmark = pytest.mark.anyio

FIXED = CALC["calc.py"].replace("a - b", "a + b")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repo(tmp_path):
    return commit_all(put(tmp_path / "my calc", CALC))


async def begin_slow_step(client, session):
    before = len(client.updates.calls)
    turn = asyncio.create_task(client.say(session, "Now something slow"))
    await client.until(lambda: any("sleep 600" in call["title"] for call in client.updates.calls[before:]))
    return turn


async def test_a_whole_conversation(smith, repo):
    script = [
        Reply("The sign is wrong.\n" + block(f"kept = 42\n{FIX}"), reasoning="It subtracts, and should add."),
        block("final_answer('Mended the sign.')"),
        "Yes, as in:\n```text\n2 + 3 = 5\n```",
        block(SLOW_STEP),
        block(SLOW_STEP),
        block("print(kept, 'half' in dir(), list_files('.'))"),
        "All is as it was.",
    ]
    with ModelServer(script) as server:
        flags = (*server.flags, *CHECK, "--context-window", 100_000)
        async with editor(smith, *flags) as client:
            session = await client.new(repo)
            ended, seen = await client.say(session, "Fix add", answers=["reject_once"])
            assert (ended.stop_reason, ended.field_meta["smith"]["verified"]) == ("end_turn", True)
            assert seen.text("agent_thought_chunk") == "It subtracts, and should add."
            assert len(seen.of("agent_thought_chunk")) > 2 < len(seen.of("agent_message_chunk"))
            assert seen.text().startswith("The sign is wrong.")
            assert "Mended the sign." in seen.text()
            assert "edit_file" not in seen.text()
            step, check, offer = seen.calls
            assert (step["kind"], step["status"], check["status"]) == ("edit", "completed", "completed")
            assert check["content"] == []
            assert step["locations"] == [{"path": str(repo / "calc.py"), "line": 2}]
            assert diffs(step) == diffs(offer) == [(str(repo / "calc.py"), CALC["calc.py"], FIXED)]
            (question,) = client.questions
            assert "and verified" in question["toolCall"]["title"]
            assert (repo / "calc.py").read_text() == CALC["calc.py"]
            usage = seen.of("usage_update")[-1]
            assert usage["size"] == 100_000 > usage["used"] >= server.requests[-1].input_tokens

            _, seen = await client.say(session, "Is it right?", answers=["allow_once"])
            assert seen.text().startswith(script[2])
            assert "and verified" in client.questions[-1]["toolCall"]["title"]
            assert seen.calls[-1]["status"] == "completed"
            assert (repo / "calc.py").read_text() == FIXED

            turn = await begin_slow_step(client, session)
            await client.cancel(session)
            ended, seen = await turn
            assert (ended.stop_reason, [call["status"] for call in seen.calls]) == ("cancelled", ["failed"])

            turn = await begin_slow_step(client, session)
            client.process.kill()
            with pytest.raises(ConnectionError):
                await turn

        async with editor(smith, *flags) as client:
            (listed,) = (await client.agent.list_sessions(cwd=str(repo))).sessions
            assert (listed.session_id, listed.title, listed.cwd) == (session, "Fix add", str(repo))
            await client.agent.load_session(session_id=session, cwd=str(repo), mcp_servers=[])
            past = client.updates
            said = [update["content"]["text"] for update in past.of("user_message_chunk")]
            assert said == ["Fix add", "Is it right?", "Now something slow", "Now something slow"]
            assert past.text().count("Mended the sign.") == past.text().count(script[2]) == 1
            assert [call["status"] for call in past.calls] == ["completed", "completed", "failed", "failed"]
            assert diffs(past.calls[0]) == diffs(step)

            ended, _ = await client.say(session, "What is left?")
            assert ended.stop_reason == "end_turn"
            assert "42 False" in server.requests[-1].last
            assert "half.txt" not in server.requests[-1].last
    assert not (repo / "half.txt").exists()


async def test_diffs_have_whole_files_and_the_line_of_the_change(smith, tmp_path):
    long = "".join(f"line {number}\r\n" for number in range(1, 41)) + "no newline"
    huge = "".join(f"row {number}\n" for number in range(40_000))
    repo = commit_all(put(tmp_path / "tree", {"é a.txt": long, "huge.txt": huge, "old.txt": "old\n"}))
    first = "edit_file('é a.txt', 'line 20', 'twenty')\nwrite_file('new.txt', 'new')"
    second = "edit_file('é a.txt', 'no newline', 'end')\nedit_file('huge.txt', 'row 30000', 'x')\n"
    second += "run_command('rm old.txt; printf \"\\\\0\" > blob')\nprint('```\\x1b[2J')"
    with ModelServer([block(first), block(second), block(DONE)]) as server:
        async with editor(smith, *server.flags) as client:
            _, seen = await client.say(await client.new(repo), "Edit", answers=["allow_once"])
    one, two, offer = seen.calls
    between, last = long.replace("line 20", "twenty"), (repo / "é a.txt").read_bytes().decode()
    assert sorted(diffs(one)) == [(f"{repo}/new.txt", None, "new"), (f"{repo}/é a.txt", long, between)]
    assert {"path": f"{repo}/é a.txt", "line": 20} in one["locations"]
    assert (f"{repo}/é a.txt", between, last) in diffs(two)
    assert {(f"{repo}/é a.txt", long, last), (f"{repo}/old.txt", "old\n", "")} < set(diffs(offer))
    assert {"path": f"{repo}/huge.txt", "line": 30_001} in offer["locations"]
    assert "blob: new, binary" in json.dumps(offer["content"])
    assert two["content"][-1]["content"]["text"] == "````\n```\n````"
    assert "and verified" not in offer["title"]


async def test_slash_commands_the_model_and_plan_mode(smith, repo):
    script = [block(FIX), "I would mend the sign.", block(FIX), block(DONE), "Hello."]
    with ModelServer(script) as server:
        async with editor(smith, *server.flags, *CHECK) as client:
            opened = await client.agent.new_session(cwd=str(repo), mcp_servers=[])
            session = opened.session_id
            assert [(each.id, each.current_value) for each in opened.config_options] == [
                ("mode", "work"),
                ("model", "scripted"),
            ]
            await client.until(lambda: client.updates.of("available_commands_update"))
            assert "result" in client.received[1]
            commands = client.updates.of("available_commands_update")[0]["availableCommands"]
            assert {"undo", "diff", "apply", "plan"} < {command["name"] for command in commands}

            await client.agent.set_session_mode(session_id=session, mode_id="plan")
            await client.say(session, "Fix add", answers=["allow_once", "reject_once"])
            assert [each["toolCall"]["kind"] for each in client.questions] == ["switch_mode", "edit"]
            assert [each["currentModeId"] for each in client.updates.of("current_mode_update")] == ["plan", "work"]

            assert "+    return a + b" in (await client.say(session, "/diff"))[1].text()
            await client.say(session, "/apply")
            assert (repo / "calc.py").read_text() == FIXED
            await client.say(session, "/undo", answers=["allow_once"])
            assert (repo / "calc.py").read_text() == CALC["calc.py"]
            assert "no command /nothing" in (await client.say(session, "/nothing"))[1].text()

            changed = await client.agent.set_config_option(session_id=session, config_id="model", value="other")
            assert changed.config_options[1].current_value == "other"
            await client.say(session, "Hello?")
            assert server.requests[-1].body["model"] == "other"
            with pytest.raises(RequestError, match="work or plan"):
                await client.agent.set_config_option(session_id=session, config_id="mode", value="yolo")


async def test_images_links_and_embedded_files_reach_the_model(smith, repo):
    put(repo, {".env": "TOKEN=hidden-value\n"})
    picture = base64.b64encode(png(3, 2)).decode()
    unsaved = schema.TextResourceContents(uri=(repo / "draft.py").as_uri() + "#L1:2", text="mail @./calc.py ```")
    blocks = (
        "Compare",
        schema.ResourceContentBlock(type="resource_link", name="calc.py", uri=(repo / "calc.py").as_uri()),
        schema.ResourceContentBlock(type="resource_link", name=".env", uri=(repo / ".env").as_uri()),
        schema.EmbeddedResourceContentBlock(type="resource", resource=unsaved),
        schema.ImageContentBlock(type="image", mime_type="image/png", data=picture),
    )
    with ProviderServer("anthropic", [Turn(text="They differ.", reasoning="Two files and a picture.")]) as server:
        async with editor(smith, *server.flags_for(smith)) as client:
            session = await client.new(repo)
            _, seen = await client.say(session, *blocks)
            assert seen.text().startswith("Warning: .env is not shown")
            assert seen.text().endswith("They differ.")
            assert seen.text("agent_thought_chunk") == "Two files and a picture."
            start = len(client.updates)
            await client.agent.load_session(session_id=session, cwd=str(repo), mcp_servers=[])
            assert picture in [update.get("content", {}).get("data") for update in client.updates[start:]]
    sent = json.dumps(server.requests[0].body)
    for part in (picture, "return a - b", unsaved.text, "draft.py (L1:2)"):
        assert part in sent
    assert "hidden-value" not in sent


async def test_a_tool_of_the_editors_mcp_server_asks_first(smith, repo):
    program = str(ROOT / "tests/e2e/support/mcp_sdk_server.py")
    sums = schema.McpServerStdio(name="sums", command=sys.executable, args=[program], env=[])
    call = block("print('sum', add(20, 22))")
    with ModelServer([call, call, "Refused.", call, "It is 42."]) as server:
        async with editor(smith, *server.flags) as client:
            session = await client.new(repo, [sums])
            turn = asyncio.create_task(client.say(session, "Add", answers=[None]))
            await client.until(lambda: client.questions)
            await client.cancel(session)
            assert (await turn)[0].stop_reason == "cancelled"
            assert len(server.requests) == 1

            await client.say(session, "Add", answers=["reject_once"])
            assert "sum 42" not in server.requests[-1].last
            _, seen = await client.say(session, "Add", answers=["allow_always"])
            assert "sum 42" in server.requests[-1].last
            assert [call["status"] for call in seen.calls] == ["completed", "completed"]


async def test_sessions_in_different_folders_work_at_once(smith, repo):
    other = put(smith.folder / "plain folder", CALC)
    with ModelServer([Stall(), block(FIX), block(DONE)]) as server:
        async with editor(smith, *server.flags, *CHECK) as client:
            slow, quick = await asyncio.gather(client.new(repo), client.new(other))
            waiting = asyncio.create_task(client.say(slow, "Think"))
            assert await asyncio.to_thread(server.stalled.wait, 60)
            await client.say(quick, "Fix add", answers=["allow_once"])
            assert not waiting.done()
            await client.agent.close_session(session_id=slow)
            assert (await waiting)[0].stop_reason == "cancelled"
            assert [each.session_id for each in (await client.agent.list_sessions(cwd=str(other))).sessions] == [quick]
            assert len((await client.agent.list_sessions()).sessions) == 2
    assert "applied  Fix add" in smith("runs", cwd=other).stdout
    assert [(folder / "calc.py").read_text() for folder in (repo, other)] == [CALC["calc.py"], FIXED]


@pytest.mark.parametrize(
    ("flags", "reply", "reason", "ours"),
    [
        (("--max-seconds", 2), Stall(), "max_turn_requests", "time"),
        (("--max-cost", 0.0001, "--price-file", "prices.json"), Stall(), "max_turn_requests", "cost"),
        (("--max-steps", 1), block("1"), "max_turn_requests", "steps"),
        (("--max-input-tokens", 10), Stall(), "max_tokens", "input_tokens"),
    ],
)
async def test_a_ceiling_is_asked_about_and_reported_truly(smith, flags, reply, reason, ours):
    put(smith.folder, {"prices.json": json.dumps({"scripted": {"input": 5, "output": 20}})})
    with ModelServer([reply]) as server:
        async with editor(smith, *server.flags, "--no-repo", *flags) as client:
            ended, seen = await client.say(await client.new(smith.folder), "Go", answers=["reject_once"])
    assert (ended.stop_reason, ended.field_meta["smith"]["stopReason"]) == (reason, ours)
    assert flags[0] in seen.text()


async def test_a_session_whose_ceiling_was_raised_loads_and_asks_again(smith):
    with ModelServer([block("1"), "One.", "Two."]) as server:
        async with editor(smith, *server.flags, "--no-repo", "--max-steps", 1) as client:
            session = await client.new(smith.folder)
            await client.say(session, "Go", answers=["allow_once"])
            await client.agent.load_session(session_id=session, cwd=str(smith.folder), mcp_servers=[])
            ended, seen = await client.say(session, "Go on", answers=["allow_once"])
    assert ended.stop_reason == "end_turn"
    assert "Two." in seen.text()


async def test_a_model_that_fails_is_an_error_and_the_session_goes_on(smith):
    with ModelServer([Failure(400, "no such model"), "Back again."]) as server:
        async with editor(smith, *server.flags, "--no-repo") as client:
            session = await client.new(smith.folder)
            with pytest.raises(RequestError, match="no such model"):
                await client.say(session, "Hello")
            assert (await client.say(session, "Hello again"))[1].text().strip() == "Back again."
            assert (await client.agent.list_sessions(cwd=str(smith.folder))).sessions[0].session_id == session
