"""The protocol's schema, and an editor made with its official Python SDK."""

import asyncio
import json
from contextlib import asynccontextmanager
from functools import cache

import acp
from acp import schema
from jsonschema import Draft202012Validator
from support.smith import shared_data

DEFINITIONS = json.loads(shared_data("acp-schema/schema.json").read_text())["$defs"]
NAMES = {
    (definition["x-method"], name.endswith("Response")): name
    for name, definition in DEFINITIONS.items()
    if "x-method" in definition
}
# Leaves a file and a variable behind, and then waits.
SLOW_STEP = "write_file('half.txt', 'half')\nhalf = 1\nrun_command('sleep 600')"


@cache
def validator(name):
    return Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": DEFINITIONS})


def validate(sent, received):
    """Checks each message that the agent sent against its own definition. `sent` are the client's."""
    methods = {message["id"]: message["method"] for message in sent if "id" in message and "method" in message}
    for message in received:
        assert message["jsonrpc"] == "2.0"
        if "method" in message:
            validator(NAMES[message["method"], False]).validate(message["params"])
        elif "error" in message:
            validator("Error").validate(message["error"])
        else:
            validator(NAMES[methods[message["id"]], True]).validate(message["result"])


class Updates(list):
    """The `session/update`s among some messages."""

    def __init__(self, messages):
        super().__init__(each["params"]["update"] for each in messages if each.get("method") == "session/update")

    def of(self, kind):
        return [update for update in self if update["sessionUpdate"] == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update["content"].get("text", "") for update in self.of(kind))

    @property
    def calls(self):
        """Each tool call, as its updates leave it."""
        calls = {}
        for update in self:
            if update["sessionUpdate"] == "tool_call":
                assert update["toolCallId"] not in calls
                calls[update["toolCallId"]] = dict(update)
            elif update["sessionUpdate"] == "tool_call_update":
                calls[update["toolCallId"]] |= update
        return list(calls.values())


def diffs(call):
    return [(each["path"], each["oldText"], each["newText"]) for each in call["content"] if each["type"] == "diff"]


def text(words):
    return schema.TextContentBlock(type="text", text=words)


class Editor:
    """`answers` has the kind of option to choose for each question, or None to leave it open until it is cancelled."""

    def __init__(self):
        self.sent, self.received, self.answers = [], [], []
        self.news = asyncio.Event()
        self.cancelled = asyncio.Event()

    def observe(self, event):
        (self.received if event.direction == "incoming" else self.sent).append(event.message)
        self.news.set()

    async def session_update(self, **_):
        pass

    async def request_permission(self, options, **_):
        kind = self.answers.pop(0)
        if kind is None:
            await self.cancelled.wait()
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        chosen = next(option.option_id for option in options if option.kind == kind)
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen))

    @property
    def updates(self):
        return Updates(self.received)

    @property
    def questions(self):
        return [each["params"] for each in self.received if each.get("method") == "session/request_permission"]

    async def until(self, condition):
        while not condition():
            self.news.clear()
            await self.news.wait()

    async def new(self, folder, servers=()):
        return (await self.agent.new_session(cwd=str(folder), mcp_servers=list(servers))).session_id

    async def say(self, session, *blocks, answers=()):
        """Gives the response, and the updates that came before it."""
        self.answers += answers
        start = len(self.received)
        blocks = [text(block) if isinstance(block, str) else block for block in blocks]
        response = await self.agent.prompt(session_id=session, prompt=blocks)
        return response, Updates(self.received[start:])

    async def cancel(self, session):
        await self.agent.cancel(session_id=session)
        self.cancelled.set()


@asynccontextmanager
async def editor(smith, *flags):
    client = Editor()
    start = acp.spawn_agent_process(
        client,
        str(smith.program),
        "acp",
        *map(str, flags),
        env=smith.env,
        cwd=smith.folder,
        transport_kwargs={"stderr": None},
        observers=[client.observe],
    )
    async with asyncio.timeout(120), start as (client.agent, client.process):
        await client.agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        yield client
    validate(client.sent, client.received)
    assert client.answers == []
