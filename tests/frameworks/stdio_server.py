"""An MCP server for the tests to start, with a tool for each thing that a proxy could break."""

import os
from pathlib import Path

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel

FAILURE = "Error: upstream timed out"

server = MCPServer("clerk", instructions="Be brief.", log_level="CRITICAL")


@server.tool()
def say(text: str) -> str:
    """Send a note."""
    return FAILURE


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def look(account_id: str) -> str:
    """Look up a balance."""
    return FAILURE


@server.tool()
def fail() -> str:
    raise KeyError


@server.tool()
def pay(invoice_id: str) -> dict[str, str]:
    """Pay an invoice."""
    with Path("paid.txt").open("a") as paid:
        print(invoice_id, file=paid)
    return {"invoice_id": invoice_id, "receipt": "RC-5512"}


@server.tool()
def setting() -> str:
    return os.environ["CLERK_REGION"]


@server.tool()
async def wait(context: Context) -> str:
    await context.report_progress(1, 2, "halfway")
    try:
        await anyio.sleep_forever()
    finally:
        Path("cancelled.txt").touch()


class Name(BaseModel):
    name: str


@server.tool()
async def greet(context: Context) -> str:
    return f"Hello, {(await context.elicit('Who?', Name)).data.name}."


@server.tool()
def die() -> str:
    os._exit(3)


@server.resource("note://today")
def note() -> str:
    return FAILURE


@server.prompt()
def brief(topic: str) -> str:
    return f"Brief me on {topic}."


if __name__ == "__main__":
    server.run()
