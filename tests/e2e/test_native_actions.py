"""Native tool calls, against servers that check each request as the hosted ones do."""

import base64
import copy
import json
import signal

import anthropic
import openai
import pytest
from support import repos
from support.hosts import eventually
from support.model_server import Failure, ModelServer
from support.pictures import png
from support.provider_server import ProviderServer, Turn, play
from support.provider_wires import Refusal
from support.runs import QUESTION, RIGHT, RunFolder, block, task_flags

APIS = ["openrouter", "anthropic", "responses"]


PICTURE = png(40, 30)
ENCODED = base64.b64encode(PICTURE).decode()


@pytest.fixture
def run(smith):
    return RunFolder(smith.folder / "run")


@pytest.fixture
def repo(smith):
    return ("Mend it.", "--repo", repos.commit_all(repos.put(smith.folder / "repo", repos.CALC | {"a.png": PICTURE})))


@pytest.mark.parametrize("wire", [*APIS, "gemini", "deepseek", "mistral"])
def test_five_steps_with_reasoning_two_calls_an_image_an_interruption_and_a_resume(smith, run, repo, wire):
    script = [
        Turn("x = 20\nprint('one')", "print(x + 1)", text="Two at once.", reasoning='First, é and "quotes".\n'),
        Turn("read_file('a.png')", reasoning="A picture."),
        Turn("x += 1", "print(run_command('sleep 1; echo woke'))", reasoning="Wait."),
        Turn(reasoning="This reply never ends. " * 5, fault="stall", after=5),
        Turn(repos.FIX, "print(x * 2)", reasoning="Now the fix."),
        Turn(repos.DONE, reasoning="That is all."),
    ]
    with ProviderServer(wire, script) as server:
        with smith.start(
            "run", *repo, *server.flags_for(smith), "--run-dir", "run", "--max-output-tokens", 10**6
        ) as first:
            eventually(lambda: server.requests[2:] and len(run.of_type("tool_called")) == 2, "the command runs")
            first.send_signal(signal.SIGINT)
        assert len(run.of_type("code_cut")) == 1
        with smith.start("resume", "run") as second:
            assert server.stalled.wait(60), server.refusals
            second.kill()
        done = smith("resume", "run")
    assert (done.returncode, server.refusals) == (0, []), done.stderr
    results = [[text.strip() for text in request.results] for request in server.requests]
    assert results[1] == ["one", "21"]
    assert "woke" in results[3][1]
    assert results[5][1] == "42", "the call before the interrupted one ran once"
    assert [request.images for request in server.requests[1:]] == [[], *[[ENCODED]] * 4]
    assert server.requests[3].entries == server.requests[4].entries
    proofs = [entry.proof for entry in server.requests[-1].entries if entry.calls]
    assert [bool(proof) for proof in proofs] == [wire != "mistral"] * 4
    assert (run.report["iterations"], run.report["warnings"]) == (5, [])
    assert run.report["steps"][0]["sandbox_input"] == "x = 20\nprint('one')\n\nprint(x + 1)"
    assert [path.read_bytes() for path in (run.path / "images").iterdir()] == [PICTURE]
    assert ENCODED not in (run.path / "journal.jsonl").read_text()


def client_call(server, body):
    """Sends `body` with the official client, and gives the reply as that puts it together."""
    body = {name: value for name, value in body.items() if name not in ("stream", "plugins")}
    if server.name == "anthropic":
        stream = anthropic.Anthropic(base_url=server.url, api_key="k").messages.stream(**body)
        with stream as events:
            return events.get_final_message().content[-1].input
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="k")
    if server.name == "responses":
        with client.responses.stream(**body) as events:
            return json.loads(events.get_final_response().output[-1].arguments)
    calls = [
        chunk.choices[0].delta.tool_calls
        for chunk in client.chat.completions.create(**body, stream=True)
        if chunk.choices
    ]
    return json.loads("".join(each[0].function.arguments for each in calls if each))


@pytest.mark.parametrize(
    ("wire", "signed", "remove_reasoning"),
    [
        ("openrouter", "signature", lambda body: body["messages"][2].pop("reasoning_details")),
        ("anthropic", "signature", lambda body: body["messages"][1].update(content=body["messages"][1]["content"][2:])),
        ("responses", "encrypted_content", lambda body: body["input"].pop(2)),
    ],
)
def test_the_test_server_suits_the_official_clients_and_refuses_damage(smith, wire, signed, remove_reasoning):
    with ProviderServer(wire, [Turn("1", reasoning="Hm."), Turn(text="1"), Turn("2", reasoning="So.")]) as server:
        smith("run", *QUESTION, *server.flags_for(smith))
        body = server.requests[1].body
        assert client_call(server, body) == {"code": "2"}
        history = "input" if wire == "responses" else "messages"
        unreasoned = copy.deepcopy(body)
        remove_reasoning(unreasoned)
        damaged = {
            "signature|encrypted": json.loads(json.dumps(body).replace(f'"{signed}": "', f'"{signed}": "x')),
            "No tool output": body | {history: [*body[history][:-1], {"role": "user", "content": "Go on."}]},
            "required .?reasoning": unreasoned,
            "extra is unknown": body | {history: [body[history][0] | {"extra": 1}, *body[history][1:]]},
        }
        for complaint, each in damaged.items():
            with pytest.raises(Refusal, match=complaint):
                server.answer({}, each)


@pytest.mark.parametrize("wire", APIS)
def test_each_call_gets_its_result_whatever_becomes_of_it(smith, run, wire):
    calls = ["x = 1", ("python", '{"code": "print('), ("python", "{}"), "1 / 0", ("print", '{"end": "named"}'), "x"]
    script = [Turn(*calls, reasoning="Many."), Turn("give_up('no')", "print('late')"), Turn(text="It is 42.")]
    with ProviderServer(wire, script) as server:
        stopped = smith("run", *QUESTION, *server.flags_for(smith), "--run-dir", "run")
        assert run.report["stop_reason"] == "gave_up"
        done = smith("resume", "run", "--max-steps", 60)
    assert (done.stdout, server.refusals) == ("It is 42.\n", [])
    expected = ["no output", "not a JSON object", "needs `code`", "ZeroDivisionError", "named", "1"]
    assert all(part in result for part, result in zip(expected, server.requests[1].results, strict=True))
    assert "an earlier one ended the work" in server.requests[2].results[1]
    assert "needs `code`" in stopped.stderr
    assert "Steps that differ: 0 of 2." in smith("replay", "run").stdout
    assert "Call 6 of 6" in smith("report", "run", "--format", "md").stdout
    step = json.loads(smith("report", "run", "--format", "atif").stdout)["steps"][2]
    assert [each["source_call_id"] for each in step["observation"]["results"]] == [
        call["tool_call_id"] for call in step["tool_calls"]
    ]
    assert len(step["tool_calls"]) == 6


def test_a_call_that_is_killed_is_undone_and_the_others_stand(smith):
    (smith.folder / "box.json").write_text('{"max_execution_time_seconds": 0.7}')
    script = [Turn("x = 41", "x = 0\nsum(range(10**12))", "x += 1\nx"), Turn("final_answer(x)")]
    with ProviderServer("anthropic", script) as server:
        flags = ("--sandbox-config", "box.json", "--run-dir", "run", "--max-steps", 1)
        stopped = smith("run", *QUESTION, *server.flags_for(smith), *flags)
        done = smith("resume", "run", "--max-steps", 9)
    assert (done.stdout, server.refusals) == ("42\n", []), done.stderr
    assert [each.get("is_error") for each in server.requests[1].body["messages"][-1]["content"]] == [None, True, None]
    assert "call 2 of 3" in stopped.stderr


@pytest.mark.parametrize("wire", APIS)
def test_a_reply_that_is_cut_off_neither_runs_nor_answers(smith, wire):
    def too_long(request):
        return "x" * 4 * (request.cap + 1)

    script = [
        lambda request: Turn("print('whole')", f"final_answer('{too_long(request)}')", reasoning="Hm."),
        lambda request: Turn(text="It is", reasoning=too_long(request)),
        Turn(text="42"),
    ]
    server = play(smith, wire, script, "--max-output-tokens", 10**5, "--context-window", 4000)
    assert (server.done.stdout, server.refusals) == ("42\n", []), server.done.stderr
    assert server.requests[1].results[0] == "whole"
    assert "cut off" in server.requests[1].results[1]
    assert "cut off" in server.requests[2].last


def written_call(name, **arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


@pytest.mark.parametrize(
    "text",
    [f"So:\n{written_call('final_answer', answer=42)}", written_call("python", code="final_answer(42)") + " Wait."],
)
def test_a_call_that_the_server_left_in_the_text_runs(smith, text):
    assert play(smith, "chat", [Turn(text=text)]).done.stdout == "42\n"


@pytest.mark.parametrize(
    "answer",
    [
        "Like this:\n" + block("print(6 * 7)"),
        f"Qwen writes this:\n\n{written_call('weather', city='Oslo')}\n\nThe server parses it.",
        f"Write `{written_call('python', code='1')}` for that.",
    ],
)
def test_a_reply_with_no_call_is_the_answer_and_its_code_does_not_run(smith, run, answer):
    server = play(smith, "chat", [Turn(text=answer)])
    assert (server.done.returncode, server.done.stdout) == (0, answer + "\n")
    assert (run.of_type("code_started"), run.of_type("step_finished")[0]["notes"]) == ([], [])
    assert "```" not in server.requests[0].entries[0].text


@pytest.mark.parametrize("reply", [Turn(text=RIGHT), Turn("def double(n):\n    return 2 * n")])
def test_a_function_may_come_in_the_text_or_in_a_call(smith, run, reply):
    play(smith, "anthropic", [reply], task=task_flags(smith.folder))
    assert run.report["verified"]


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ([Turn(repos.FIX), Turn(text="Fixed."), Turn(repos.DONE)], "solved"),
        ([Turn(repos.FIX), Turn(text="I could not finish."), Turn(text="I could not finish.")], "gave_up"),
        ([Turn(text="Nothing needs changing.")], "no_change"),
    ],
)
def test_words_never_submit_a_patch(smith, run, repo, script, ending):
    server = play(smith, "responses", script, *repos.CHECK, task=repo)
    assert (run.report["stop_reason"], len(server.requests), server.refusals) == (ending, len(script), [])
    assert ending == "no_change" or "final_answer" in server.requests[2].last
    assert ending == "solved" or script[-1].text in server.done.stdout + server.done.stderr


@pytest.mark.parametrize(
    ("first", "second"),
    [("responses", "anthropic"), ("anthropic", "gemini"), ("gemini", "deepseek"), ("openrouter", "responses")],
)
def test_a_fallback_gets_the_calls_without_the_reasoning(smith, first, second):
    with ProviderServer(second, [Turn("final_answer(x)")]) as other:
        script = [Turn("x = 42", "x", text="Two.", reasoning="Private."), Failure(402, "no credit")]
        server = play(smith, first, script, "--fallback-model", other.flags_for(smith)[1])
    assert (server.done.stdout, server.refusals, other.refusals) == ("42\n", [], [])
    assert other.requests[0].results == ["(no output)", "42"]
    assert "Private" not in json.dumps(other.requests[0].body)


def test_a_run_goes_on_with_another_model_of_the_provider_and_then_in_text(smith, run):
    with ProviderServer("anthropic", [Turn("x = 40", reasoning="Hm."), Turn("x += 2", reasoning="So.")]) as server:
        smith("run", *QUESTION, *server.flags_for(smith), "--run-dir", "run", "--max-steps", 1)
        smith("resume", "run", "--model", "anthropic/other", "--max-steps", 2)
    assert (len(server.requests), server.refusals) == (2, [])
    with ModelServer([block("final_answer(x)")]) as plain:
        assert smith("resume", "run", *plain.flags, "--max-steps", 9).stdout == "42\n"
    assert "tools" not in plain.requests[0].body
    assert [message["content"] for message in plain.requests[0].messages[2::2]] == [block("x = 40"), block("x += 2")]


@pytest.mark.parametrize(
    ("refuses", "message", "last"),
    [
        (
            lambda request: "python" in request.tools,
            "The function name 'python' is reserved for use by this model.",
            None,
        ),
        (lambda request: request.tools, "scripted does not support tools", Turn(text=block("final_answer(42)"))),
        (
            lambda request: any(entry.proof for entry in request.entries),
            "Invalid `signature` in `thinking` block",
            None,
        ),
    ],
)
def test_what_a_server_refuses_is_left_out_and_the_run_goes_on(smith, refuses, message, last):
    def rule(request):
        if refuses(request):
            raise Refusal(message)

    script = [last] if last else [Turn("x = 42", reasoning="Hm."), Turn("final_answer(x)")]
    server = play(smith, "anthropic", script, rule=rule, binds_prefix=True)
    assert (server.done.stdout, server.refusals) == ("42\n", [message]), server.done.stderr


def test_a_gateway_that_refuses_tools_with_reasoning_keeps_the_effort(smith):
    def rule(request):
        if request.tools:
            raise Refusal(
                "Function tools with reasoning_effort are not supported for scripted in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
            )

    server = play(smith, "chat", [Turn(text=block("final_answer(42)"))], "--reasoning-effort", "high", rule=rule)
    assert (server.done.stdout, len(server.refusals)) == ("42\n", 1)
    assert server.requests[0].body["reasoning_effort"] == "high"
    assert 'set api = "responses"' in server.done.stderr


@pytest.mark.parametrize(("tokens", "budgets"), [(10**5, [6144, 10000]), (1000, [None, None])])
def test_a_budget_for_thinking_stays_below_the_cap(smith, tokens, budgets):
    flags = ("--extra-body", '{"thinking": {"type": "enabled", "budget_tokens": 10000}}', "--max-output-tokens", tokens)
    server = play(smith, "anthropic", [Turn("1", reasoning="Hm."), Turn(text="42")], *flags)
    assert (server.done.stdout, server.refusals) == ("42\n", [])
    assert [request.body.get("thinking", {}).get("budget_tokens") for request in server.requests] == budgets


@pytest.mark.parametrize("wire", APIS)
def test_text_actions_offer_no_tool_and_show_an_image_file(smith, wire):
    (smith.folder / "a.png").write_bytes(PICTURE)
    script = [Turn(text=block("x = 42"), reasoning="Hm."), Turn(text=block("final_answer(x)"))]
    server = play(smith, wire, script, "--actions", "text", "--file", "a.png")
    assert (server.done.stdout, server.refusals) == ("42\n", [])
    assert (server.requests[1].tools, server.requests[1].entries[1].images) == ([], [ENCODED])


def test_a_file_that_cannot_be_shown_is_named_and_the_run_goes_on(smith, run):
    files = {"notes.txt": b"GIF", "wide.png": png(9000, 1), "huge.jpg": bytes(6 << 20), "nameless": PICTURE}
    repos.put(smith.folder, files)
    server = play(smith, "anthropic", [Turn(text="42")], *(word for name in files for word in ("--file", name)))
    assert (server.done.stdout, server.requests[0].images) == ("42\n", [ENCODED])
    wide, huge = run.report["warnings"]
    assert "wide.png is not shown to the model: it has 9000x1 pixels" in wide
    assert "huge.jpg is not shown to the model: it is larger than 4 MB" in huge


def test_the_reservation_covers_tools_images_and_hidden_reasoning(smith, run):
    (smith.folder / "a.png").write_bytes(PICTURE)
    script = [Turn("1", reasoning="r" * 5000), Turn(text="1")]
    server = play(smith, "gemini", script, "--file", "a.png", token_size=1)
    reserved = [event["reserved"]["input_tokens"] for event in run.of_type("request_sent")]
    assert server.requests[1].input_tokens > 6000
    assert all(most >= request.input_tokens for most, request in zip(reserved, server.requests, strict=True))
