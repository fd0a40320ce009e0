"""Every scenario of the official conformance suite, for our server and our client, in each protocol revision."""

import fnmatch
import json
import re
import subprocess

import pytest
from node import program
from support.smith import BUILD

FIXTURE = BUILD / "tests" / "mcp-fixture"
REVISIONS = ["2025-11-25", "2026-07-28"]

NEVER_ASKS = "our server never asks a client for input, a sample or its roots"
SKIPPED = {
    "server": {
        "completion-complete": "completion is optional; our prompt has no arguments",
        "logging-set-level": "logging is optional and deprecated; we log to standard error",
        "tools-call-with-logging": "logging is optional and deprecated; we log to standard error",
        "resources-*subscribe": "subscriptions are optional and not declared",
        "server-sse-polling": "resuming a stream is optional, and the modern era removed it",
        "http-custom-header-server-validation": "none of our tools has an x-mcp-header argument",
        "tools-call-sampling": NEVER_ASKS,
        "*elicitation*": NEVER_ASKS,
        "input-required-result-*": NEVER_ASKS,
        "tasks-*": "tasks are an extension",
        "sep-2640-*": "skills are an extension",
    },
    "client": {
        "auth/*": "the client has no OAuth; it sends the headers that it is given",
        "elicitation-*": "the client does not declare elicitation, since a run has nobody to ask",
        "sep-2322-client-request-state": "it needs elicitation, which the client does not declare",
        "sep-2640-*": "skills are an extension",
    },
}

# These checks of server-stateless need a tool that asks the client for something, or logs to it.
UNTESTABLE_CHECKS = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
}


def scenarios(side):
    listing = subprocess.check_output([*program("conformance"), "list", f"--{side}"], text=True)
    found = re.findall(r"^  - (\S+) \[(.*)\]$", listing, re.MULTILINE)
    assert found, listing
    for name, revisions in found:
        reasons = [reason for pattern, reason in SKIPPED[side].items() if fnmatch.fnmatch(name, pattern)]
        if reasons:
            yield pytest.param(name, None, marks=pytest.mark.skip(reason=f"{side} {name}: {reasons[0]}"))
        else:
            applicable = [revision for revision in REVISIONS if revision in revisions]
            assert applicable, f"{name} is neither run nor skipped"
            yield from ((name, revision) for revision in applicable)


def run_scenario(folder, scenario, revision, *arguments):
    options = ["--scenario", scenario, "--spec-version", revision, "--timeout", "120000", "-o", folder]
    done = subprocess.run([*program("conformance"), *arguments, *options], capture_output=True, text=True)
    checks = [check for path in folder.rglob("checks.json") for check in json.loads(path.read_text())]
    faults = {check["id"] for check in checks if check["status"] in ("FAILURE", "WARNING")}
    untestable = UNTESTABLE_CHECKS if scenario == "server-stateless" else set()
    assert faults == untestable, done.stdout + done.stderr
    assert any(check["status"] == "SUCCESS" for check in checks), done.stdout + done.stderr
    assert untestable or done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def url():
    with subprocess.Popen([FIXTURE], stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.kill()


@pytest.mark.parametrize(("scenario", "revision"), list(scenarios("server")))
def test_server(tmp_path, url, scenario, revision):
    run_scenario(tmp_path, scenario, revision, "server", "--url", url)


@pytest.mark.parametrize(("scenario", "revision"), list(scenarios("client")))
def test_client(tmp_path, scenario, revision):
    run_scenario(tmp_path, scenario, revision, "client", "--command", FIXTURE)
