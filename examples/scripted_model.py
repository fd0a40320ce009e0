#!/usr/bin/env python3
"""A stand-in for a model, with which you can follow the manual's guides without an API key.

    python3 examples/scripted_model.py             opens a shell in which smith uses it
    python3 examples/scripted_model.py COMMAND...  runs one command in the same way

It is no language model. It plays fixed replies to the messages of the guides, and knows no others.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def block(code: str) -> str:
    return f"```python\n{code}\n```"


FIX = block(r"""edit_file("durations.py", "number, unit = re.match", "parts = re.findall")
edit_file("durations.py", ".groups()", "")
edit_file("durations.py", "int(number) * UNITS[unit]", "sum(int(n) * UNITS[unit] for n, unit in parts)")""")
DAYS = block("""edit_file("durations.py", '3600}', '3600, "d": 86400}')
edit_file("durations.py", "[smh]", "[smhd]")""")
SUMMARY = "`seconds` now adds up every part of the text."

# For each phrase, the replies to a message that has it, in order.
SCRIPTS = {
    "should be 5400": [FIX, block(f'final_answer("{SUMMARY}")')],
    "Why does seconds": [
        block('print(search_code("re.match"))'),
        "`re.match` stops after the **first** number and unit, so the `30m` is never read.",
    ],
    "Fix it": [FIX, SUMMARY],
    "Add days": [DAYS, "`UNITS` now has days."],
    "also accept days": [DAYS, block('final_answer("`UNITS` now has days.")')],
    "counts the vowels": [block('def count_vowels(text):\n    return sum(c in "aeiou" for c in text.lower())')],
    "is a leap year": [block("def is_leap(year):\n    return year % 4 == 0")],
}
UNKNOWN = "I am a scripted stand-in, and I know only the messages that the guides show."


def reply_to(messages: list[dict[str, str]]) -> str:
    replies_since = 0
    for message in reversed(messages):
        if message["role"] == "assistant":
            replies_since += 1
        elif message["role"] == "user":
            for phrase, replies in SCRIPTS.items():
                if phrase.lower() in message["content"].lower():
                    return replies[replies_since] if replies_since < len(replies) else UNKNOWN
    # Outside a conversation, words alone would be asked for again.
    return block(f'give_up("{UNKNOWN}")') if any("give_up(" in each["content"] for each in messages) else UNKNOWN


class ChatCompletions(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["model"] != "scripted":
            self.send_response_only(400)
            self.end_headers()
            self.wfile.write(b"This is the scripted stand-in's shell. To use another model, first type exit.")
            return
        messages = request["messages"]
        reply = reply_to(messages)
        chunk = {
            "choices": [{"index": 0, "delta": {"content": reply}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": len(json.dumps(messages)) // 4, "completion_tokens": len(reply) // 4},
        }
        self.send_response_only(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


@contextmanager
def serving() -> Iterator[dict[str, str]]:
    """Serves on a free port of loopback, and gives the variables that point smith there."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatCompletions) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield {"SMITH_MODEL": "scripted", "SMITH_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1"}
        finally:
            server.shutdown()


def main(command: list[str]) -> int:
    if command[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if not command:
        print("In this shell, smith uses the scripted stand-in. Type exit to leave.", file=sys.stderr)
        os.environ["debian_chroot"] = "scripted model"  # noqa: SIM112  Debian's and Ubuntu's prompts show it.
        command = [os.environ.get("SHELL", "/bin/sh")]
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command.
    with serving() as variables:
        try:
            return subprocess.call(command, env=os.environ | variables)
        except OSError as error:
            sys.exit(f"cannot run {command[0]}: {error.strerror}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
