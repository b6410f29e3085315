"""client.py PROGRAM|URL MODE: a task's life through the official Python SDK."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client


def transport(target):
    if not target.startswith("http"):
        return StdioServerParameters(command=target, env=dict(os.environ))
    headers = {"Authorization": f"Bearer {os.environ['TACKBOARD_TOKEN']}"}
    return streamable_http_client(target, http_client=create_mcp_http_client(headers))


async def main(target, mode):
    async with Client(transport(target), mode=mode) as client:

        async def call(name, is_error=False, **arguments):
            result = await client.call_tool(name, arguments)
            assert result.is_error == is_error, result
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        assert len((await client.list_tools()).tools) == 12
        created = await call("create", title="From Python", status="ready")
        task_id = created["task"]["id"]
        assert (await call("next_claim"))["task"]["id"] == task_id
        await call("note", task_id=task_id, text="--help 🦀")
        await call("status", task_id=task_id, status="review")
        assert (await call("complete", task_id=task_id))["task"]["status"] == "done"
        missing = await call("show", is_error=True, task_id="T-999999")
        assert missing["error"]["code"] == "not_found"
        print(client.protocol_version)


asyncio.run(main(*sys.argv[1:]))
