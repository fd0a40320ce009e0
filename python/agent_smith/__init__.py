"""Runs untrusted Python in real CPython behind kernel walls, and drives the Agent Smith coding agent.

with Sandbox(functions={"price": price}, timeout=5) as box:
    box.run("price(item) * 2", variables={"item": "tea"}).value
"""

import os

from agent_smith import _native
from agent_smith._agent import Report, run
from agent_smith._asyncio import AsyncPool, AsyncSandbox
from agent_smith._options import Options
from agent_smith._pool import Pool
from agent_smith._results import Error, Image, Output, Repr, Result, SandboxError
from agent_smith._sandbox import Sandbox

__all__ = [
    "AsyncPool",
    "AsyncSandbox",
    "Error",
    "Image",
    "Options",
    "Output",
    "Pool",
    "Report",
    "Repr",
    "Result",
    "Sandbox",
    "SandboxError",
    "run",
]

_helpers = os.path.realpath(os.path.join(os.path.dirname(__file__), "libexec", "smith"))
_native.set_up(os.fsencode(_helpers), Repr, SandboxError)
