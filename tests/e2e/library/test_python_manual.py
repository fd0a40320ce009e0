"""Runs each Python example of the manual. Its `# =>` comments say what it must print."""

import json
import os
import re
import shutil
from http.server import BaseHTTPRequestHandler

import pytest
from support.loopback import LoopbackServer
from support.manual import PAGES, blocks_of, scripted_model
from support.smith import BUILD, ROOT

EXAMPLES = [
    pytest.param(code, id=f"{page.parent.name}-{page.stem}-{number}")
    for page in PAGES
    for number, code in enumerate(blocks_of(page, "python"), 1)
    if "import " in code  # The others are the model's code.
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
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "example.py").write_text(code)
    with scripted_model() as variables, LoopbackServer(SmolagentsModel) as server:
        path = f"{BUILD / 'bin'}:{os.defpath}"
        host = start_host("example.py", env=variables | {"PATH": path, "MODEL_URL": server.url})
        printed, errors = host.communicate(timeout=300)
    assert host.returncode == 0, errors
    expected = re.findall(r"# => (.*)", code)
    assert expected
    assert printed.splitlines() == expected
