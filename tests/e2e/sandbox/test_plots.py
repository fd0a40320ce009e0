"""A matplotlib figure that the code shows or leaves open comes out as a PNG, under the default limits."""

import base64
import io
import json
import sys

import pytest
from matplotlib.image import imread
from support.mcp_host import modern_request
from support.smith import Smith

RED, BLUE = (1, 0, 0), (0, 0, 1)


@pytest.fixture(scope="module")
def step(tmp_path_factory):
    """Runs code in one interpreter for all tests, and gives its output and its pictures."""
    flags = ("--python", sys.prefix, "--allow-import", "matplotlib", "--allow-import", "numpy")
    with Smith(tmp_path_factory.mktemp("plots")).start("mcp", "--no-repo", *flags) as server:
        session = {}

        def run(code):
            request, _ = modern_request("tools/call", name="python", arguments={"code": code} | session)
            print(request, file=server.stdin, flush=True)
            result = json.loads(server.stdout.readline())["result"]
            assert not result["isError"], result
            session["session"] = result["structuredContent"]["session"]
            images = [part for part in result["content"] if part["type"] == "image"]
            assert all(image["mimeType"] == "image/png" for image in images)
            pictures = [imread(io.BytesIO(base64.b64decode(image["data"], validate=True))) for image in images]
            return result["structuredContent"]["output"], pictures

        output, _ = run("import matplotlib\nmatplotlib.use('Agg')\nimport matplotlib.pyplot as plt, numpy, pathlib")
        assert "rror" not in output
        yield run


@pytest.fixture(autouse=True)
def no_figures(step):
    step("plt.close('all')")


def colours(pictures):
    return [tuple(picture[0, 0, :3]) for picture in pictures]


def test_each_shown_figure_arrives_once_and_in_order(step):
    output, pictures = step("for c in 'red', 'blue':\n  plt.figure(facecolor=c); plt.plot(numpy.arange(3)); plt.show()")
    assert (colours(pictures), output) == ([RED, BLUE], "")
    assert step("len(plt.get_fignums())") == ("0", [])


def test_an_open_figure_stays_and_arrives_again_only_if_it_changed(step):
    assert colours(step("figure = plt.figure(facecolor='red')")[1]) == [RED]
    assert step("plt.savefig('kept.png')\n[path.name for path in pathlib.Path().iterdir()]") == ("['kept.png']", [])
    assert colours(step("figure.set_facecolor('blue')")[1]) == [BLUE]
    assert colours(step("figure.set_facecolor('red'); figure.canvas.draw()")[1]) == [RED]
    assert step("plt.figure(); plt.close()")[1] == []


def test_pictures_are_bounded_in_size_and_number(step):
    [picture] = step("plt.figure(figsize=(100, 10))")[1]
    assert picture.shape[1] <= 1568
    output, pictures = step("for _ in range(11): plt.figure(figsize=(1, 1))")
    assert (len(pictures), "first 8 of this step's 11" in output) == (8, True)


def test_a_figure_that_cannot_be_drawn_is_named_once(step):
    output, pictures = step(r"_ = plt.title(r'$\nosuchsymbol$')")
    assert ("Figure 1 could not be drawn. ValueError" in output, pictures) == (True, [])
    assert step("1") == ("1", [])
