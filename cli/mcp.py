"""`mcp`: serve the delegation tools to another agent."""

import asyncio

import click

from .common import open_client


@click.command()
def mcp() -> None:
    """Serve MCP on stdio, so that your own coding agent can delegate in this repository.

    No tool commits: results wait on the board for your consent.
    """
    from ..server.server import serve

    asyncio.run(serve(open_client("mcp")))
