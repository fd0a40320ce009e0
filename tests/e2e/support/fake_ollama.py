"""Stands in for an `ollama` program: fake_ollama.py NAME VERSION LOG FAULT COMMAND. It logs each request as JSON.

Like the real one, a recent version refuses to quantize safetensors to q8_0. FAULT is "start", a path to fail, or "".
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

name, version, log, fault, command = sys.argv[1:]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, {"models": []})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with Path(log).open("a") as file:
            print(json.dumps([name, self.path, body]), file=file)
        if self.path == fault or ("quantize" in body and int(version.split(".")[1]) >= 40):
            return self.answer(500, {"error": "it went wrong"})
        (Path(os.environ["OLLAMA_MODELS"]) / "manifests").mkdir(exist_ok=True)
        message = {"content": "```python\nfinal_answer(42)\n```"}
        return self.answer(200, {"message": message, "done": True, "done_reason": "stop"})

    def answer(self, status, body):
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if command == "--version":
    print(f"ollama version is {version}")
elif fault == "start":
    sys.exit("Error: bind: address already in use")
else:
    server = HTTPServer(("127.0.0.1", 0), Handler)
    print(f"Listening on 127.0.0.1:{server.server_port} (version {version})", flush=True)
    server.serve_forever()
