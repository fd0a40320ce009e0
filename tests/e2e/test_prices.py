"""The price list: its tiers, its date, and the request fields that it does not cover."""

import json
import os
import time
from functools import partial

import pytest
from support.loopback import file_server
from support.model_runs import ANSWER, ask, write_settings
from support.model_server import ModelServer, Reply

FLAT = {"input": 1, "output": 0}


def tier(size, rate):
    return {"input": rate, "output": 0, "tier": {"type": "context", "size": size}}


@pytest.fixture
def priced(smith):
    """Serves a list with one model's `cost`. Gives a function that runs smith with that model, and the server."""
    site = file_server(smith.folder)
    env = {"P_KEY": "a-key-for-tests", "SMITH_PRICES_URL": f"{site.url}/api.json"}
    usage = {}

    def priced(cost, provider="groq", prompt_tokens=1000):
        usage["prompt_tokens"] = prompt_tokens
        (smith.folder / "api.json").write_text(json.dumps({provider: {"models": {"m": {"cost": cost}}}}))
        table = f'base_url = "{server.url}"\nkey_variable = "P_KEY"\napi = "chat"'
        write_settings(smith, f'model = "{provider}/m"\n[providers.{provider}]\n{table}')
        return partial(ask, smith, env=env), server

    with site, ModelServer(lambda _: Reply(ANSWER, usage=usage)) as server:
        yield priced


@pytest.mark.parametrize(
    ("cost", "tokens", "rate"),
    [
        (FLAT | {"tiers": [tier(100_000, 5)]}, 100_001, 5),
        (FLAT | {"tiers": [tier(272_000, 2)], "context_over_200k": {"input": 2, "output": 0}}, 250_000, 1),
        (FLAT | {"context_over_200k": {"input": 2, "output": 0}}, 250_000, 2),
    ],
)
def test_a_fetched_list_is_kept_with_its_tiers(priced, cost, tokens, rate):
    run, _ = priced(cost, prompt_tokens=tokens)
    for flags in (["--refresh-prices"], []):
        assert run(*flags).report["cost_usd"] == pytest.approx(tokens * rate / 1e6)


def test_a_request_is_reserved_at_the_tier_that_it_can_reach(priced):
    run, server = priced(FLAT | {"tiers": [tier(100_000, 1000)]})
    assert run("--refresh-prices", "--max-cost", 0.02).returncode == 0
    run, server = priced(FLAT | {"tiers": [tier(100, 1000)]})
    assert run("--refresh-prices", "--max-cost", 0.02).report["stop_reason"] == "cost"
    assert len(server.requests) == 1


def test_deepseek_is_reserved_at_its_peak_rate(priced):
    run, server = priced({"input": 0, "output": 1000}, "deepseek")
    run("--refresh-prices", "--max-cost", 0.2001)
    assert server.requests[0].cap == 100


def test_an_old_list_cannot_keep_a_ceiling(smith, priced):
    run, server = priced(FLAT)
    run("--refresh-prices")
    (kept,) = smith.folder.rglob("prices.json")
    long_ago = 1_700_000_000
    content = json.loads(kept.read_text())
    assert content.pop("fetched_at") == pytest.approx(time.time(), abs=3600)

    kept.write_text(json.dumps(content | {"fetched_at": long_ago}))
    refused = run("--max-cost", 1)
    assert (refused.returncode, len(server.requests)) == (2, 1)
    assert "2023-11-14" in refused.stderr
    assert "--refresh-prices" in refused.stderr

    kept.write_text(json.dumps(content))  # As version 0.1.0 wrote it.
    assert run("--max-cost", 1).returncode == 0
    os.utime(kept, (long_ago, long_ago))
    unlimited = run()
    assert unlimited.report["cost_usd"] == pytest.approx(0.001)
    assert "2023-11-14" in unlimited.stderr
    assert run("--max-cost", 1, "--refresh-prices").returncode == 0


@pytest.mark.parametrize("body", [{"service_tier": "priority"}, {"speed": "fast"}, {"cache_control": {"ttl": "1h"}}])
def test_a_dearer_service_needs_the_users_own_price(smith, priced, body):
    run, server = priced(FLAT)
    flags = ("--extra-body", json.dumps(body))
    refused = run(*flags, "--refresh-prices", "--max-cost", 1)
    assert (refused.returncode, server.requests) == (2, [])
    assert f"'{next(iter(body))}'" in refused.stderr
    assert run(*flags).report["cost_usd"] is None

    own = {"input": 2, "output": 0, "tiers": [{"above": 500, "input": 4, "output": 0}]}
    (smith.folder / "own.json").write_text(json.dumps({"groq/m": own}))
    assert run(*flags, "--max-cost", 1, "--price-file", "own.json").report["cost_usd"] == pytest.approx(0.004)


def test_under_a_ceiling_openai_is_asked_for_the_listed_service(priced):
    run, server = priced(FLAT, "openai")
    run("--refresh-prices")
    run("--max-cost", 1)
    run("--max-cost", 1, "--extra-body", '{"service_tier": "flex"}')
    assert [request.body.get("service_tier") for request in server.requests] == [None, "default", "flex"]
