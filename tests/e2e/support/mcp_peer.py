"""A legacy MCP server on stdio, with awkward names and bad habits. Its argument says how it meets an unknown method."""

import json
import os
import sys

NAMES = ["get-weather", "get_weather", "class", "print", "final_answer", "get_manual", "2fa"]
HABITS = ["hang", "die", "flood", "endless_line", "too_deep", "noisy", "refuse", "cancelled", "environment", "mirror"]
SCHEMA = {"type": "object", "properties": {"max-days": {"type": "integer"}, "from": {"type": "string"}}}
cancelled = []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments):
    """The tool's text, or None for no answer."""
    if name == "die":
        sys.exit("out of cheese")
    while name == "flood":
        send(method="notifications/message", params={"data": "more"})
        print("x" * 500_000)
    while name == "endless_line":
        sys.stdout.write("x" * 500_000)
    if name == "too_deep":
        print('{"jsonrpc": "2.0", "result": ' + "[" * 100_000, flush=True)
    if name == "noisy":
        print("a log line\n" * 20_000, file=sys.stderr)
        print('a banner\n{"level": "info"}')
        send(id="theirs", method="ping")
        return sys.stdin.readline().strip()
    special = {"hang": None, "too_deep": None, "cancelled": str(len(cancelled)), "environment": str(dict(os.environ))}
    return special.get(name, f"{name} {json.dumps(arguments)}")


for line in sys.stdin:
    request = json.loads(line)
    method, params = request.get("method"), request.get("params", {})
    if method == "notifications/cancelled":
        cancelled.append(params["requestId"])
    elif "id" not in request:
        continue
    elif method == "initialize":
        send(id=request["id"], result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}})
    elif method == "tools/list" and "cursor" not in params:
        tools = [{"name": name, "inputSchema": SCHEMA | {"required": ["from"]}} for name in NAMES]
        send(id=request["id"], result={"tools": tools, "nextCursor": "more"})
    elif method == "tools/list":
        send(id=request["id"], result={"tools": [{"name": name, "inputSchema": {}} for name in HABITS]})
    elif method == "tools/call" and params["name"] == "mirror":
        content = [{"type": "text", "text": params["arguments"].get("text", "mirrored")}]
        send(id=request["id"], result={"content": content, "structuredContent": params["arguments"]})
    elif method == "tools/call":
        if (text := call(params["name"], params["arguments"])) is not None:
            content = [{"type": "text", "text": text}]
            send(id=request["id"], result={"content": content, "isError": params["name"] == "refuse"})
    elif sys.argv[1:] == ["crash"]:
        sys.exit("unknown method")
    elif sys.argv[1:] != ["ignore"]:
        send(id=request["id"], error={"code": -32601, "message": "unknown method"})
