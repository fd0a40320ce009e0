"""examples/csv_plots, in a real browser."""

import gzip

import pytest
from support.browser import chromium
from support.hosts import eventually
from support.smith import ROOT

EXAMPLE = ROOT / "examples/csv_plots"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def serve(start_host):
    def start(*flags):
        url = start_host("-B", EXAMPLE / "app.py", "--port=0", *flags).stdout.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        return url

    return start


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def visit(browser, url):
    page = browser.new_context().new_page()
    page.set_default_timeout(120_000)
    page.goto(url)
    return page


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()


def upload(page, data, name="data.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": data})
    press(page, "Upload")


def run(page, code):
    page.fill("#code", code)
    press(page, "Run")
    return page.inner_text("#result")


def test_each_visitor_plots_a_file_in_a_sandbox_of_their_own(serve, browser, tmp_path):
    url = serve("--visitors=2", "--timeout=60")
    first = visit(browser, url)
    upload(first, (EXAMPLE / "sales.csv").read_bytes(), "sales.csv")
    assert "6 rows and 3 columns" in first.inner_text("#preview")
    press(first, "Run")
    assert first.get_by_alt_text("Plot 1").evaluate("image => image.naturalWidth") > 300
    first.screenshot(path=tmp_path / "page.png", full_page=True)
    assert run(first, "secret = df['tea'].sum()\nsecret").strip() == "658"
    upload(first, b"")
    assert run(first, "len(pd.read_csv('data.csv'))").strip() == "6"

    second = visit(browser, url)
    upload(second, b"")
    assert "could not be read as CSV" in second.inner_text("#error")
    upload(second, gzip.compress(f"\ufeffname\r\n\r\n{MARKUP}\r\n".encode()), f"{MARKUP}.csv")
    assert MARKUP in second.inner_text("#preview")
    assert run(second, f"print(list(df))\nraise ValueError('</textarea></pre>{MARKUP}')").startswith("['name']")
    assert MARKUP in second.inner_text("#error")
    assert second.locator("img").count() == 0
    assert "NameError" in run(second, "secret")
    upload(second, bytes(11 << 20))
    assert "too large" in second.inner_text("#error")

    third = visit(browser, url)
    upload(third, b"a\n1\n")
    assert "Every sandbox is in use" in third.inner_text("#error")
    assert first.request.post(f"{url}run", form={"code": "secret = 0"}).status == 400
    assert first.request.get(url, headers={"Host": "other.invalid"}).status == 400
    assert run(first, "secret").strip() == "658"


def test_a_sandbox_expires_and_makes_room(serve, browser):
    url = serve("--visitors=1", "--idle=2")
    first = visit(browser, url)
    upload(first, b"a\n1\n")
    eventually(lambda: "data.csv" not in first.request.get(url).text(), "the sandbox expired")
    second = visit(browser, url)
    upload(second, b"b\n1\n2\n")
    assert "2 rows" in second.inner_text("#preview")
    press(first, "Run")
    assert "has expired" in first.inner_text("#error")
