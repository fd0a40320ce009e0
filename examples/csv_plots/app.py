"""A visitor uploads a CSV file, runs Python on it and sees a plot. Each visitor has a sandbox of their own.

pip install flask pandas matplotlib agent_smith-*.whl
python app.py
"""

import argparse
import base64
import secrets
from dataclasses import dataclass

from flask import Flask, abort, redirect, render_template, request, session
from visitors import Busy, Full, Visitor, Visitors
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.serving import make_server
from werkzeug.wrappers import Response

from agent_smith import Pool, SandboxError

MAX_UPLOAD_MB = 10
MAX_SHOWN_CHARACTERS = 20_000

FIRST_CODE = "df.plot()\ndf.describe()"

# The file is untrusted too, so it is parsed in the sandbox.
LOAD = """
import matplotlib.pyplot as plt
import pandas as pd
from pathlib import Path
df = pd.read_csv("upload", compression="gzip" if is_gzip else None)
Path("upload").replace("data.csv")  # Only now, so that a bad file leaves the last good one.
print(f"{len(df):,} rows and {len(df.columns):,} columns")
print(df.head().to_string(max_cols=12, max_colwidth=40))
"""
CLOSE_FIGURES = "import matplotlib.pyplot\nmatplotlib.pyplot.close('all')"

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'self'; form-action 'self'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass
class Output:
    """What the page shows of a run. The template escapes all of it."""

    text: str = ""
    error: str = ""
    plots: tuple[str, ...] = ()  # PNG files, in base64


def load(visitor: Visitor, name: str, data: bytes) -> Output:
    visitor.box.write_file("upload", data)
    result = visitor.box.run(LOAD, variables={"is_gzip": data.startswith(b"\x1f\x8b")})
    if result.error:
        return Output(error=f"{name} could not be read as CSV in UTF-8. {result.error.message}"[:MAX_SHOWN_CHARACTERS])
    visitor.file_name, visitor.preview = name, result.stdout[:MAX_SHOWN_CHARACTERS]
    return Output()


def run_code(visitor: Visitor, code: str) -> Output:
    visitor.box.run(CLOSE_FIGURES)
    result = visitor.box.run(code)
    text = result.stdout + result.stderr + ("" if result.value is None else str(result.value))
    if len(text) > MAX_SHOWN_CHARACTERS:
        text = text[:MAX_SHOWN_CHARACTERS] + "\n[The rest is left out.]"
    error = (result.error.traceback or result.error.message)[-MAX_SHOWN_CHARACTERS:] if result.error else ""
    return Output(text, error, tuple(base64.b64encode(image.data).decode() for image in result.images))


def page(visitor: Visitor | None, output: Output) -> str:
    token = session.setdefault("token", secrets.token_urlsafe())
    code = request.form.get("code", FIRST_CODE) if request.endpoint == "run" and visitor else FIRST_CODE
    return render_template("page.html", token=token, visitor=visitor, code=code, output=output, limit=MAX_UPLOAD_MB)


def checked_token() -> str:
    """The visitor's name. A form must repeat it, which another site's form cannot do."""
    token: str = session.get("token", "")
    if not token or not secrets.compare_digest(token.encode(), request.form.get("token", "").encode()):
        abort(400, "This page is out of date. Please try again.")
    return token


def create_app(visitors: Visitors, host_names: list[str] | None) -> Flask:
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=secrets.token_bytes(),
        SESSION_COOKIE_NAME="csv_plots",
        SESSION_COOKIE_SAMESITE="Strict",
        MAX_CONTENT_LENGTH=MAX_UPLOAD_MB << 20,
        TRUSTED_HOSTS=host_names,
    )

    @app.get("/")
    def home() -> str:
        return page(visitors.find(session.get("token", "")), Output())

    @app.post("/upload")
    def upload() -> Response | tuple[str, int]:
        token = checked_token()
        file = request.files.get("file")
        if file is None or not file.filename:
            abort(400, "Choose a file first.")
        with visitors.use(token, admit=True) as visitor:
            assert visitor is not None
            output = load(visitor, file.filename[:200], file.read())
            return (page(visitor, output), 400) if output.error else redirect("/", 303)

    @app.post("/run")
    def run() -> str:
        with visitors.use(checked_token()) as visitor:
            if visitor is None:
                abort(410, "Your sandbox has expired. Upload your file again.")
            return page(visitor, run_code(visitor, request.form.get("code", "")))

    def refuse(message: str, status: int) -> tuple[str, int]:
        return page(visitors.find(session.get("token", "")), Output(error=message)), status

    app.register_error_handler(Full, lambda _: refuse("Every sandbox is in use. Try again in a few minutes.", 503))
    app.register_error_handler(Busy, lambda _: refuse("Your last request is still running.", 409))
    app.register_error_handler(SandboxError, lambda error: refuse(f"The sandbox failed: {error}", 500))
    app.register_error_handler(OSError, lambda error: refuse(f"The file could not be stored: {error}", 400))

    @app.errorhandler(HTTPException)
    def show_refusal(error: HTTPException) -> tuple[str, int] | HTTPException:
        if isinstance(error, RequestEntityTooLarge):
            return render_template(
                "refused.html", message=f"That is too large. A file may have {MAX_UPLOAD_MB} MB."
            ), 413
        return render_template("refused.html", message=error.description), error.code or 500

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    return app


def main() -> None:
    parser = argparse.ArgumentParser(description="Upload a CSV file, run Python on it and see a plot.")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one (default: %(default)s)")
    parser.add_argument("--visitors", type=int, default=8, help="the most sandboxes at once (default: %(default)s)")
    parser.add_argument("--idle", type=float, default=600, help="seconds until an unused one ends (default: 600)")
    parser.add_argument("--life", type=float, default=3600, help="seconds until any one ends (default: 3600)")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for one run of code (default: 10)")
    options = parser.parse_args()
    if min(options.visitors, options.idle, options.life, options.timeout) <= 0:
        parser.error("--visitors, --idle, --life and --timeout must be above 0")

    # On loopback, a request under any other name comes from a site that has pointed its own name here.
    host_names = ["127.0.0.1", "localhost"] if options.host in ("127.0.0.1", "localhost") else None
    imports = ["pandas.*", "numpy.*", "matplotlib.*"]
    with (
        Pool(size=2, imports=imports, preload=["pandas", "matplotlib.pyplot"], timeout=options.timeout) as pool,
        Visitors(pool, options.visitors, options.idle, options.life) as visitors,
    ):
        server = make_server(options.host, options.port, create_app(visitors, host_names), threaded=True)
        print(f"Open http://{options.host}:{server.server_port}/", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
