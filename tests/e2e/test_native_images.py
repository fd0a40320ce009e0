"""Images from each source reach the model, within what its server takes."""

import base64
import shlex
import struct
import sys

import pytest
from support import repos
from support.model_server import Failure
from support.pictures import png
from support.provider_server import ProviderServer, Turn, play
from support.provider_wires import Refusal
from support.runs import QUESTION

CAMERA = """
from mcp.server.mcpserver import Image, MCPServer

server = MCPServer("camera", log_level="ERROR")

@server.tool()
def snap(path: str) -> Image:
    return Image(path)

server.run()
"""


def widths(request):
    """Each picture of a test has a width of its own."""
    return [struct.unpack(">I", base64.b64decode(image[:32])[16:20])[0] for image in request.images]


def look_at(smith, count, rule, wire="chat", height=1, compressed=True):
    """The task has a picture of width 100. Each step reads another, of width 101 and so on."""
    files = {f"{width}.png": png(width, height, compressed) for width in range(100, 101 + count)}
    task = ("Look.", "--repo", repos.commit_all(repos.put(smith.folder / "repo", files)))
    script = [*(Turn(f"read_file('{name}')") for name in list(files)[1:]), Turn(text="Seen.")]
    server = play(smith, wire, script, "--file", "repo/100.png", task=task, rule=rule)
    assert server.done.stdout == "Seen.\n", server.done.stderr
    return server


@pytest.mark.parametrize("wire", ["chat", "anthropic", "responses"])
def test_the_image_of_an_mcp_tool_is_in_the_next_request(smith, wire):
    repos.put(smith.folder, {"camera.py": CAMERA, "a.png": png(41, 30)})
    command = shlex.join([sys.executable, str(smith.folder / "camera.py")])
    script = [Turn("1", f"snap({str(smith.folder / 'a.png')!r})"), Turn(text="Seen.")]
    server = play(smith, wire, script, "--mcp-stdio", command)
    assert (server.done.stdout, server.refusals) == ("Seen.\n", []), server.done.stderr
    assert server.requests[1].entries[-1].images == [base64.b64encode(png(41, 30)).decode()]


def test_a_plot_is_in_the_next_request(smith):
    code = "import matplotlib.pyplot as plt\nplt.figure(figsize=(3, 2), dpi=100)\nplt.plot([1, 2])\nplt.show()"
    flags = ("--python", sys.prefix, "--allow-import", "matplotlib")
    server = play(smith, "responses", [Turn(code), Turn("1"), Turn(text="Seen.")], *flags)
    assert (server.done.stdout, server.refusals) == ("Seen.\n", []), server.done.stderr
    assert [widths(request) for request in server.requests] == [[], [300], [300]]


@pytest.mark.parametrize(
    ("message", "refusals"), [("messages[1]: unknown variant `image_url`, expected `text`", 1), ("Invalid request", 3)]
)
def test_that_a_model_cannot_see_is_learnt_for_the_whole_run(smith, message, refusals):
    def blind(request):
        if request.images:
            raise Refusal(message)

    server = look_at(smith, 4, blind, "deepseek")
    assert len(server.refusals) == refusals
    assert "you cannot see it" in server.requests[-1].entries[1].text
    assert "you cannot see it" in server.requests[-1].last
    assert "cannot see images" in server.done.stderr


def test_a_picture_that_is_refused_takes_no_other_with_it(smith):
    def rule(request):
        if 102 in widths(request):
            raise Refusal("Could not process image")

    server = look_at(smith, 3, rule, "anthropic")
    assert (widths(server.requests[-1]), len(server.refusals)) == ([100, 101, 103], 1)


@pytest.mark.parametrize(
    ("most", "message"),
    [
        (5, "Too many images provided.  This model supports up to 5 images"),
        (1, "At most 1 image(s) may be provided in one prompt."),
    ],
)
def test_where_images_are_counted_the_newest_is_shown_and_then_the_tasks(smith, most, message):
    def rule(request):
        if len(request.images) > most:
            raise Refusal(message)

    server = look_at(smith, 9, rule)
    assert [widths(request)[-1] for request in server.requests] == list(range(100, 110))
    assert len(server.refusals) == 1
    assert most == 1 or all(widths(request)[0] == 100 for request in server.requests)


def test_too_many_bytes_of_images_are_not_taken_for_a_full_window(smith):
    def rule(request):
        if sum(map(len, request.images)) > 500_000:
            raise Refusal("Request exceeds the maximum size", 413)

    server = look_at(smith, 6, rule, "responses", height=800, compressed=False)
    assert [widths(request)[-1] for request in server.requests] == list(range(100, 107))
    assert (widths(server.requests[-1])[0], len(server.refusals)) == (100, 1)
    assert "history_shrunk" not in (smith.folder / "run/journal.jsonl").read_text()


def test_a_resume_that_sends_a_refused_image_again_keeps_the_ceiling(smith):
    (smith.folder / "a.png").write_bytes(png(9, 9))
    with ProviderServer("chat", [Failure(400, "Could not process image"), Turn("1"), Turn(text="42")]) as server:
        smith("run", *QUESTION, *server.flags_for(smith), "--run-dir", "run", "--file", "a.png", "--max-steps", 1)
        ceiling = 2 * server.input_tokens + 500  # Enough for another step, but not with the image.
        smith("resume", "run", "--max-steps", 9, "--max-input-tokens", ceiling)
        assert server.input_tokens <= ceiling
        assert smith("resume", "run", "--max-input-tokens", 10**5).stdout == "42\n"
    assert widths(server.requests[-1]) == [9]
