"""The pages, in real Chromium."""

import json
import select
import socket
from contextlib import contextmanager

import pytest
from support import evaluations
from support.browser import chromium
from support.model_server import Failure, Reply
from support.reports import evaluate, huge_run, report, run
from support.repos import CALC, CHECK, FIX, commit_all, put
from support.runs import block

pytestmark = pytest.mark.long

OUR_ELEMENTS = set(
    "html head meta title style body header main footer nav section h1 h2 p a b i small span div dl dt dd figure"  # noqa: SIM905
    " figcaption pre ins del details summary table thead tbody tr th td svg rect line circle text".split()
)
OPEN_ALL = "document.querySelectorAll('details').forEach(each => each.open = true)"
# Text may be cut off or scroll inside a box that is made for it. Nothing else may pass the screen's edge.
STICKING_OUT = """[...document.querySelectorAll('body *')]
    .filter(each => !each.closest('thead') && !each.matches('pre span'))
    .filter(each => each.getBoundingClientRect().right > document.documentElement.clientWidth + 0.5)
    .map(each => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def hostile_text(listener):
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    return (
        f"\"'></pre></title></svg></style><script>window.ran=1</script><img src={url} onerror=window.ran=1>"
        f"<link rel=stylesheet href={url}><iframe src={url}></iframe><a href={url}>x</a>"
        f"<meta http-equiv=refresh content=0;url={url}>{{{{style_hash}}}} \u202egnp.exe \x1b[2J {'W' * 300}"
    )


@contextmanager
def on_a_phone(browser, file, **options):
    """Opens a page with all its folds, which must fit, load nothing, and hold nothing but our own markup."""
    page = browser.new_page(viewport={"width": 375, "height": 700}, **options)
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(file.as_uri())
    page.evaluate(OPEN_ALL)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate(STICKING_OUT) == []
    assert set(page.evaluate("[...new Set([...document.all].map(each => each.localName))]")) <= OUR_ELEMENTS
    links = page.evaluate("[...document.querySelectorAll('a')].map(each => each.getAttribute('href'))")
    assert all(link.startswith(("#", "./")) for link in links)
    assert page.evaluate("window.ran") is None
    assert (requests, complaints) == ([file.as_uri()], [])
    yield page
    page.close()


def was_called(listener):
    return bool(select.select([listener], [], [], 0)[0])


def test_hostile_text_stays_text(smith, browser, listener):
    text = hostile_text(listener)
    repo = commit_all(put(smith.folder / "repo", CALC))
    name = "<img src=x onerror=window.ran=1>" + "n" * 150
    code = f"# {text}\nwrite_file({name!r}, {text!r})\nprint({text!r})\nread_file({text!r})"
    script = [
        Failure(429, text, headers={"Retry-After": "0"}),
        Reply(f"{text}\n{block(code)}", reasoning=text),
        block(f"{FIX}\nfinal_answer({text!r})"),
    ]
    file = run(smith, script, text, "--repo", repo, *CHECK) / "report.html"
    # With the policy set aside, escaping alone must hold.
    for bypass in (False, True):
        with on_a_phone(browser, file, bypass_csp=bypass) as page:
            shown = page.inner_text("body")
            assert shown.count("<script>window.ran=1</script>") >= 6
            assert "⟨U+202E⟩gnp.exe ⟨ESC⟩[2J" in shown
            assert "\u202e" not in shown
    assert not was_called(listener)
    for form in ("text", "md"):
        assert not {"\u202e", "\x1b"} & set(report(smith, file, "--format", form))

    # And with escaping set aside, the policy alone. No policy can stop a refresh.
    unescaped = file.read_text().replace("<main>", "<main>" + text.split("<iframe")[0])
    file.write_text(unescaped)
    page = browser.new_page()
    page.goto(file.as_uri())
    assert page.evaluate("window.ran") is None
    assert not was_called(listener)
    page.close()

    # With neither, this test must notice.
    page = browser.new_page(bypass_csp=True)
    page.goto(file.as_uri(), wait_until="commit")
    page.wait_for_function("window.ran")
    assert select.select([listener], [], [], 30)[0]
    page.close()


def test_evaluations_fit_a_phone_and_lead_to_their_runs(smith, browser, listener):
    evaluations.write_tasks(smith.folder, 4)
    a = evaluate(smith, evaluations.mixed, "a")
    b = evaluate(smith, evaluations.right, "b" * 100)
    for file, member in ((a / "tasks/3/result.json", "reason"), (a / "evaluation.json", "model")):
        file.write_text(json.dumps(json.loads(file.read_text()) | {member: hostile_text(listener)}))
    for folders in ([a], [a, b]):
        report(smith, *folders, "--output", "page.html")
        with on_a_phone(browser, smith.folder / "page.html", bypass_csp=True) as page:
            assert page.locator("svg.bar").count() > 8
            page.locator("table a").first.click()
            assert "mbpp 2" in page.inner_text("header")
    assert not was_called(listener)


def test_a_huge_run_makes_a_page_of_a_usable_size(smith, browser):
    file = smith.folder / "huge.html"
    report(smith, huge_run(smith.folder / "huge"), "--output", file)
    assert file.stat().st_size < 3_000_000
    page = browser.new_page(viewport={"width": 375, "height": 700})
    page.goto(file.as_uri() + "#step-250")
    assert page.locator("#step-250").is_visible()
    assert not page.locator("#step-251").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert "280 files, +112,000" in page.inner_text("#patch")
    page.close()


LOWEST_CONTRAST = """() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(each => each / 255)
        .map(each => each <= 0.04045 ? each / 12.92 : ((each + 0.055) / 1.055) ** 2.4)
        .reduce((sum, each, at) => sum + each * [0.2126, 0.7152, 0.0722][at], 0.05);
    const ground = each => {
        const colour = getComputedStyle(each).backgroundColor;
        return colour == 'rgba(0, 0, 0, 0)' ? ground(each.parentElement) : colour;
    };
    const ratios = [...document.querySelectorAll('body *')].filter(each => each.textContent.trim())
        .map(each => light(getComputedStyle(each).color) / light(ground(each)));
    return [Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio))), light(ground(document.body))];
}"""


def test_text_has_enough_contrast_in_light_and_dark(smith, browser):
    repo = commit_all(put(smith.folder / "repo", CALC))
    script = [Failure(429, headers={"Retry-After": "0"}), block("1 / 0  # no"), block(f"{FIX}\nfinal_answer(True)")]
    file = run(smith, script, "Mend it.", "--repo", repo, *CHECK) / "report.html"
    for scheme in ("light", "dark"):
        with on_a_phone(browser, file, color_scheme=scheme) as page:
            contrast, background = page.evaluate(LOWEST_CONTRAST)
            assert contrast >= 4.5
            assert (background < 0.2) == (scheme == "dark")
