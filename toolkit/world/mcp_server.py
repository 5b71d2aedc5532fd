"""Two practice tools behind a real MCP server, over stdio: python -m toolkit.world.mcp_server."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError as McpToolError

from toolkit.errors import ToolError
from toolkit.world import World

server = MCPServer("travel", log_level="CRITICAL")


def _run(name: str, **arguments: Any) -> dict[str, Any]:
    try:
        return dict(World().functions[name](**arguments))
    except ToolError as error:  # the SDK hides the text of any exception but its own
        raise McpToolError(str(error)) from None


@server.tool(name="weather.today")
def weather_today(city: str) -> dict[str, Any]:
    """Get today's sky and temperature in one city."""
    return _run("get_weather", city=city)


@server.tool(name="flights.search")
def flights_search(origin: str, destination: str, date: str) -> dict[str, Any]:
    """List the flights between two cities on one day, given as YYYY-MM-DD."""
    return _run("search_flight", origin=origin, destination=destination, date=date)


if __name__ == "__main__":
    server.run()
