// client.cjs PROGRAM|URL: a task's life through the official TypeScript SDK.
const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main(target) {
  const headers = { Authorization: `Bearer ${process.env.TACKBOARD_TOKEN}` };
  const client = new Client({ name: "typescript-peer", version: "0" });
  await client.connect(
    target.startsWith("http")
      ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
      : new StdioClientTransport({ command: target, env: process.env }),
  );
  assert.equal((await client.listTools()).tools.length, 12);

  const call = async (name, args, isError = false) => {
    const result = await client.callTool({ name, arguments: args });
    assert.equal(result.isError, isError, result.content[0].text);
    assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
    return result.structuredContent;
  };
  const task_id = (await call("create", { title: "From TypeScript", status: "ready" })).task.id;
  assert.equal((await call("next_claim", {})).task.id, task_id);
  await call("note", { task_id, text: "--help 🦀" });
  await call("status", { task_id, status: "review" });
  assert.equal((await call("complete", { task_id })).task.status, "done");
  assert.equal((await call("show", { task_id: "T-999999" }, true)).error.code, "not_found");
  await client.close();
}

main(process.argv[2]);
