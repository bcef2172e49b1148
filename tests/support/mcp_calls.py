"""Calling twokey's MCP tools through the official client."""

import asyncio
import json

from mcp import Client

from twokey.server.server import make_server

from .delegations import client
from .repos import QUICK_CHECK

FIX = {"prompt": "Round once.", "tags": ["python"], "checks": [QUICK_CHECK], "scope": ["billing/"]}


def raw(tool, arguments, progress=None):
    async def call():
        async with Client(make_server(client("mcp"))) as session:
            return await session.call_tool(tool, arguments, progress_callback=progress)

    return asyncio.run(call())


def call(tool, **arguments):
    result = raw(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def error(tool, **arguments):
    result = raw(tool, arguments)
    assert result.is_error
    return result.content[0].text
