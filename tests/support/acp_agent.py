"""An ACP agent that twokey has never heard of, built on the protocol's official library."""

import asyncio
from pathlib import Path

import acp
from acp import schema


class Agent:
    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        return schema.InitializeResponse(protocol_version=protocol_version)

    async def new_session(self, cwd, **_):
        self.folder = Path(cwd)
        return schema.NewSessionResponse(session_id="one")

    async def prompt(self, prompt, session_id, **_):
        path, text = self.folder / "NOTES.md", prompt[0].text + "\n"
        content = [schema.FileEditToolCallContent(type="diff", path=str(path), new_text=text)]
        call = schema.ToolCallUpdate(tool_call_id="1", kind="edit", title="Write notes", content=content)
        options = [
            schema.PermissionOption(option_id=k, name=k, kind=k) for k in ("allow_always", "allow_once")
        ]
        answer = await self.client.request_permission(session_id=session_id, tool_call=call, options=options)
        path.write_text(text)
        said = f'Leave: {answer.outcome.option_id}\n```json\n{{"decision": "implemented"}}\n```'
        done = schema.ToolCallProgress(
            session_update="tool_call_update", tool_call_id="1", status="completed"
        )
        block = schema.TextContentBlock(type="text", text=said)
        for update in (done, schema.AgentMessageChunk(session_update="agent_message_chunk", content=block)):
            await self.client.session_update(session_id=session_id, update=update)
        return schema.PromptResponse(stop_reason="end_turn")


asyncio.run(acp.run_agent(Agent()))
