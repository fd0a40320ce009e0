"""Runs each Python example of the manual. Its `# =>` comments say what it must print."""

import json
import re
from http.server import BaseHTTPRequestHandler

import pytest
from support.loopback import LoopbackServer
from support.model_server import ModelServer
from support.repos import CALC, DONE, FIX, commit_all, put
from support.runs import block
from support.smith import ROOT

EXAMPLES = [
    pytest.param(code, id=f"{page}-{number}")
    for page in ("README.md", "docs/python.md")
    for number, code in enumerate(re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S), 1)
]


class SmolagentsModel(BaseHTTPRequestHandler):
    """A scripted chat completion that is not streamed, as smolagents asks for it."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": "<code>final_answer(price('tea') * 2)</code>"}
        reply = {"choices": [{"message": message}], "usage": {"prompt_tokens": 1, "completion_tokens": 1}}
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_prints_what_it_says(start_host, tmp_path, code):
    commit_all(put(tmp_path / "calc", CALC))
    (tmp_path / "example.py").write_text(code)
    with LoopbackServer(SmolagentsModel) if "smolagents" in code else ModelServer([block(FIX), block(DONE)]) as server:
        host = start_host("example.py", env={"MODEL_URL": server.url, "MODEL": "scripted"})
        printed, errors = host.communicate(timeout=300)
    assert host.returncode == 0, errors
    expected = re.findall(r"# => (.*)", code)
    assert expected
    assert printed.splitlines() == expected
