"""MCP: a server sends error text as a success, and the client halts on it."""

import asyncio

from mcp import Client
from mcp.server.mcpserver import MCPServer

from handoff_watchdog import HandoffRejectedError
from handoff_watchdog.integrations.mcp import guard_tools

server = MCPServer("billing", log_level="ERROR")


@server.tool()
def history(account_id: str) -> str:
    """Fetch the billing history of the account."""
    if account_id == "ACC-1042":
        return '{"account_id": "ACC-1042", "plan": "Pro", "paid": [49.0, 49.0]}'
    return "Error: upstream timed out"


async def main() -> None:
    async with guard_tools(Client(server)) as client:
        for account_id in ("ACC-1042", "ACC-7781"):
            try:
                result = await client.call_tool("history", {"account_id": account_id})
                print(result.structured_content)
            except HandoffRejectedError as error:
                print(error)


asyncio.run(main())
