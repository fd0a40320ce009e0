"""A real model's native tool calls, as a real Ollama parses them. scripts/check-tool-calls prepares TOOL_MODEL."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support.model_runs import served_by_ollama, write_settings
from support.runs import RunFolder
from support.smith import Smith

HOME = Path(os.environ["TOOL_MODEL"])
OLLAMA = HOME / "prefix/bin/ollama"
# The model's own template has no place for tools. This one gives it the form of call that it was trained on.
MODELFILE = '''FROM .
PARAMETER stop <|im_end|>
TEMPLATE """<|im_start|>system
{{ .System }}{{ if .Tools }}
You have access to these tools:
<tools>{{ .Tools }}</tools>

To use one, reply in exactly this format and with no other text:
<tool_call>[
{"name": "function_name", "arguments": {"argument": "value"}}
]</tool_call>{{ end }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>[
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}]</tool_call>{{ end }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>{{ .Content }}</tool_response><|im_end|>
{{ else if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
'''


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    with served_by_ollama(home, 2048, OLLAMA, HOME / "store") as address:
        env = {"HOME": home, "OLLAMA_HOST": address}
        if subprocess.run([OLLAMA, "show", "tools"], env=env, capture_output=True).returncode != 0:
            (HOME / "weights/Modelfile").write_text(MODELFILE)
            subprocess.run([OLLAMA, "create", "tools", "-q", "q8_0"], env=env, cwd=HOME / "weights", check=True)
        yield address


@pytest.mark.parametrize("api", ["ollama", "chat", "anthropic", "responses"])
def test_the_server_parses_a_call_and_takes_its_result(tmp_path, url, api):
    smith, run = Smith(tmp_path), RunFolder(tmp_path / "run")
    write_settings(smith, f'[providers.real]\napi = "{api}"\nbase_url = "{url}{"" if api == "ollama" else "/v1"}"')
    model = ("--model", "real/tools", "--actions", "native", "--temperature", 0)
    limits = ("--max-steps", 2, "--max-output-tokens", 200)
    goal = "Use the python tool to print 1234 * 5678."
    done = smith("run", goal, "--no-repo", *model, *limits, "--run-dir", run.path, timeout=1800)
    replies = run.of_type("reply_received")
    print(f"\n{api}: {run.report['stop_reason']}", *(json.dumps(reply["items"]) for reply in replies), sep="\n")

    assert run.of_type("request_failed") == [], done.stderr
    assert [item["name"] for item in replies[0]["items"] if item["kind"] == "call"] == ["python"]
    assert "7006652" in run.of_type("call_finished")[0]["result"]
    first, second = (reply["usage"] for reply in replies)
    assert second["input_tokens"] > first["input_tokens"] + 10, "the call and its result reached the model"
    assert run.report["warnings"] == []
