// Uses `smith mcp --no-repo` through an official TypeScript SDK, and prints what it saw.
// Arguments: "v1", "legacy" or "modern"; then a URL, or the program.
import { createRequire } from "node:module";

const require = createRequire(`${process.env.SMITH_NODE_MODULES}/`);
const [sdk, target] = process.argv.slice(2);
const load = (v1, v2) => require(`@modelcontextprotocol/${sdk === "v1" ? `sdk/client/${v1}.js` : v2}`);
const { Client } = load("index", "client");
const { StdioClientTransport } = load("stdio", "client/stdio");
const { StreamableHTTPClientTransport } = load("streamableHttp", "client");

const headers = { Authorization: `Bearer ${process.env.SMITH_MCP_TOKEN}` };
const transport = target.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
  : new StdioClientTransport({ command: target, args: ["mcp", "--no-repo"], env: process.env });
const client = new Client({ name: "test", version: "1" }, sdk === "modern" ? { versionNegotiation: { mode: "auto" } } : {});
await client.connect(transport);

let session;
async function python(code, options) {
  const params = { name: "python", arguments: { code, session } };
  const result = await (sdk === "v1" ? client.callTool(params, undefined, options) : client.callTool(params, options));
  session = result.structuredContent?.session;
  return result.content[0].text.trim();
}

await python("x = 6");
const abort = new AbortController();
const onprogress = ({ progress }) => progress > 0 && abort.abort();
await python("x = 0\nwhile True: pass", { signal: abort.signal, onprogress }).catch(() => {});
const seen = {
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  prompts: (await client.listPrompts()).prompts.map((prompt) => prompt.name),
  cancelled: abort.signal.aborted,
  answer: await python("x * 7"),
  handle: session !== undefined,
};
console.log(JSON.stringify(seen));
await client.close();
