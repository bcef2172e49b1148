"""The MCP server: lets another agent be the parent. It starts runners detached, so runs outlive it."""

import asyncio
import inspect
import json
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .. import __version__
from ..coordinator.api import Client
from ..domain.base import nearest
from ..domain.bugs import cause
from ..domain.documents import validate
from ..domain.errors import UserError
from ..domain.text import one_line, storable
from . import plan_tools, route_tools, run_tools
from .arguments import tidied
from .parameters import schema_of
from .tool import Answer, Call

TOOLS = {tool.run.__name__: tool for tool in (*run_tools.TOOLS, *route_tools.TOOLS, *plan_tools.TOOLS)}

Context = ServerRequestContext[Any, Any]


def make_server(client: Client) -> Server[Any]:
    async def call_tool(context: Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        known = context.session.client_params
        client.caller = one_line(known.client_info.name, 40) if known else None
        try:
            answer = await _answer(Call(client, context.session.report_progress), request)
        except Exception as error:
            problem = types.TextContent(text=storable(cause(error, client.home)))
            return types.CallToolResult(content=[problem], is_error=True)
        text = types.TextContent(text=json.dumps(answer, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=answer)

    instructions = (Path(__file__).with_name("prompts") / "instructions.md").read_text(encoding="utf-8")
    return Server(
        "twokey",
        version=__version__,
        instructions=instructions,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
    )


async def _list_tools(
    context: Context, request: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name,
            description=inspect.getdoc(tool.run),
            input_schema=schema_of(tool.parameters),
            annotations=types.ToolAnnotations(read_only_hint=tool.read_only, destructive_hint=False),
        )
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


async def _answer(call: Call, request: types.CallToolRequestParams) -> Answer:
    if (tool := TOOLS.get(request.name)) is None:
        raise UserError(f"There is no tool {request.name!r}. {nearest(request.name, list(TOOLS))}")
    given = validate(tool.parameters, tidied(request.arguments or {}, request.name), request.name)
    answer = await asyncio.to_thread(tool.run, call, given)
    return await answer if inspect.isawaitable(answer) else answer


async def serve(client: Client) -> None:
    server = make_server(client)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
