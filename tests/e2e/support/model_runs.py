"""Runs that are about the model's side, and what those with the real local model share."""

import json
import os
import shutil
import signal
import socket
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from support.hosts import eventually
from support.runs import block
from support.smith import ROOT

ANSWER = block("final_answer(6 * 7)")
REAL_MODEL = "local/smollm2-360m"
REAL_HOME = ROOT / "build" / "real-model"
REAL_STORE = REAL_HOME / "cache/models/smollm2-360m/store"


def ask(smith, *flags, goal="What is 6 times 7?", **options):
    """Runs a question. The result's `report` is None where none was written."""
    output = smith.folder / "out.json"
    output.unlink(missing_ok=True)
    done = smith("run", goal, "--no-repo", "--output", output, *flags, **options)
    done.report = json.loads(output.read_text()) if output.exists() else None
    return done


def everything_written(smith, done):
    files = (path.read_text(errors="replace") for path in smith.folder.rglob("*") if path.is_file())
    return "\n".join([done.stdout, done.stderr, *files])


def write_settings(smith, text):
    path = Path(smith.env["SMITH_HOME"]) / "config" / "config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def real_environment(smith):
    """One home for all tests, so that the model is fetched once, and the variables that fetching it may need."""
    wanted = ("HF_ENDPOINT", "PIP_", "SSL_CERT_", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SMITH_CONDA_CHANNEL")
    env = {
        name: value for name, value in os.environ.items() if name.startswith(wanted) or name.lower().endswith("_proxy")
    }
    if ollama := shutil.which("ollama"):
        env["PATH"] = f"{smith.env['PATH']}:{Path(ollama).parent}"
    return env | {"SMITH_HOME": str(REAL_HOME)}


def fetch_real_model(smith):
    """Gives the GGUF file that smith has made of the real model."""
    if not (REAL_STORE.parent / "ready.json").exists():
        done = ask(smith, "--model", REAL_MODEL, "--max-steps", 1, env=real_environment(smith), timeout=1200)
        assert done.returncode in (0, 1), done.stderr
    return max((REAL_STORE / "blobs").iterdir(), key=lambda blob: blob.stat().st_size)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_page(url):
    def answers():
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).status == 200
        except OSError:
            return False

    eventually(answers, f"{url} answers")


@contextmanager
def served_by_ollama(home, context_window, program=None, store=REAL_STORE):
    """Gives the address of an Ollama as a user would run it, whose usual store has the real model as "smith"."""
    program = program or shutil.which("ollama") or REAL_HOME / "cache/ollama/prefix/bin/ollama"
    url = f"http://127.0.0.1:{free_port()}"
    env = {"HOME": home, "OLLAMA_HOST": url, "OLLAMA_MODELS": store}
    env |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_NOPRUNE": "1", "OLLAMA_CONTEXT_LENGTH": str(context_window)}
    env["OLLAMA_FLASH_ATTENTION"] = "0"  # On a processor it is the slower way through a long prompt.

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    serve = ["setpriv", "--pdeathsig=TERM", program, "serve"]  # It must end even if the tests are killed.
    with subprocess.Popen(serve, env=env, start_new_session=True, **quiet) as server:
        try:
            wait_for_page(url)
            yield url
        finally:
            os.killpg(server.pid, signal.SIGKILL)
