// A scratch board, the real server on it, and the agents that work there.

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const path = require("node:path");

/** @typedef {import("node:test").TestContext} Test */
/** @typedef {Team} AnyTeam */

const { SERVER = "", TACK_CMD = "", PYTHON = "" } = process.env;

/** The first match of `pattern` in what a stream prints. @param {NodeJS.ReadableStream} stream @param {RegExp} pattern @returns {Promise<string>} */
function printed(stream, pattern) {
  let text = "";
  return new Promise((resolve, reject) => {
    stream.on("end", () => reject(new Error(`never printed ${pattern}: ${text}`)));
    stream.on("data", (chunk) => {
      const match = pattern.exec((text += chunk));
      if (match) resolve(match[0]);
    });
  });
}

/** @param {string} program */
function onPath(program) {
  const paths = (process.env.PATH ?? "").split(path.delimiter).map((to) => path.join(to, program));
  const found = paths.find(fs.existsSync);
  assert(found, `${program} is not on PATH; .ci/page.sh installs it`);
  return found;
}

class Team {
  env = process.env;
  folder = fs.mkdtempSync(path.join(tmpdir(), "page-"));
  url = "";
  stderr = "";
  /** @type {Map<string, string>} */
  tokens = new Map();
  /** @type {import("node:child_process").ChildProcess[]} */
  children = [];

  /** @param {Test} t */
  constructor(t) {
    t.after(async () => {
      await this.stop();
      fs.rmSync(this.folder, { recursive: true, maxRetries: 5 });
    });
  }

  /** @param {string} name */
  file(name) {
    return path.join(this.folder, name);
  }

  /** @param {string} program @param {string[]} words */
  run(program, ...words) {
    return execFileSync(program, words, { cwd: this.folder, encoding: "utf8" }).trim();
  }

  /** Runs a Python script of this repository on the board. @param {string} script @param {string[]} words */
  python(script, ...words) {
    this.run(PYTHON, path.join(__dirname, "../../..", script), "board.db", ...words);
  }

  /** Plain tack, as an agent without this server would run it. @param {string} agent @param {string[]} words */
  tack(agent, ...words) {
    this.run(TACK_CMD, "--db=board.db", ...words, `--agent=${agent}`);
  }

  /** Runs a sample's lines, each an actor and a tack command. @param {string} sample */
  replay(sample) {
    const lines = fs.readFileSync(path.join(__dirname, "../../..", sample), "utf8").split("\n");
    for (const line of lines.filter((line) => /^\w/.test(line))) {
      const words = [...line.matchAll(/'([^']*)'|\S+/g)].map(([word, quoted]) => quoted ?? word);
      const [agent, ...command] = words.map((word) => word.replaceAll("\\n", "\n"));
      this.tack(agent, ...command);
    }
  }

  /** Makes its servers use `fixtures/newer.py`, the stand-in for tack 0.10. */
  onNewerTack() {
    const copy =
      "import shutil, tackboard; shutil.copytree(tackboard.__path__[0], 'copy/tackboard')";
    this.run(PYTHON, "-c", copy);
    const standIn = fs.readFileSync(path.join(__dirname, "../../../fixtures/newer.py"), "utf8");
    fs.appendFileSync(this.file("copy/tackboard/cli.py"), `\n${standIn}`);
    this.env = { ...process.env, PYTHONPATH: this.file("copy"), NEWER_MINOR: "10" };
    return this;
  }

  /** @param {string[]} words */
  start(words, program = SERVER) {
    const child = spawn(program, words, { cwd: this.folder, env: this.env });
    child.stderr.on("data", (chunk) => (this.stderr += chunk));
    this.children.push(child);
    return child;
  }

  async stop() {
    const running = this.children.splice(0).filter((child) => child.exitCode === null);
    await Promise.all(running.map((child) => child.kill() && once(child, "exit")));
  }

  /** With the page and tokens, and on the same port as before. @param {string[]} flags */
  async serve(...flags) {
    if (!this.url) this.token("owner");
    const boards = flags.some((flag) => /^--(board|db)/.test(flag)) ? [] : ["--db=board.db"];
    for (const { 1: db = "" } of [...boards, ...flags].map(
      (flag) => /(\w+\.db)$/.exec(flag) ?? [],
    )) {
      if (db && !fs.existsSync(this.file(db))) this.run(TACK_CMD, "init", "--db", db);
    }
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const access = flags.includes("--no-auth") ? [] : ["--tokens=tokens.json"];
    const server = this.start(["--http", address, "--ui", ...access, ...boards, ...flags]);
    this.url = await printed(server.stderr, /http:\S+\/(?=mcp)/);
    return this;
  }

  /** The token of the agent that is named after its role. @param {string} role @param {string[]} flags */
  token(role, ...flags) {
    const key = [role, ...flags].join();
    const words = ["token", "new", "--tokens=tokens.json", `--agent=${role}-1`, `--role=${role}`];
    if (!this.tokens.has(key)) this.tokens.set(key, this.run(SERVER, ...words, ...flags));
    return this.tokens.get(key) ?? "";
  }

  /** @param {string} role @param {string[]} flags */
  link(role = "owner", ...flags) {
    return `${this.url}#token=${this.token(role, ...flags)}`;
  }

  /** @param {string} role @param {string} name @param {object} fields */
  async call(role, name, fields = {}) {
    const params = { name, arguments: fields };
    const response = await fetch(`${this.url}mcp`, {
      method: "POST",
      headers: { Accept: "application/json", Authorization: `Bearer ${this.token(role)}` },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    });
    const { result } = await response.json();
    assert.equal(result.isError, false, result.content[0].text);
    return result.structuredContent;
  }

  /** @param {string} task_id */
  async task(task_id, fields = {}) {
    const { task, notes } = await this.call("owner", "show", { task_id, ...fields });
    return { ...task, note: notes[0]?.payload.text };
  }

  /** @param {string} title @param {{board?: string, description?: string, depends_on?: string[], labels?: string[]}} fields */
  async claimed(title, fields = {}) {
    const { task } = await this.call("owner", "create", { title, status: "ready", ...fields });
    const target = { task_id: /** @type {string} */ (task.id), board: fields.board };
    await this.call("worker", "claim", target);
    return target;
  }

  /** @param {string} title @param {string} question */
  async asked(title, question, fields = {}) {
    const target = await this.claimed(title, fields);
    await this.call("worker", "ask", { ...target, question });
    return target;
  }

  /** @param {string} title */
  async handedIn(title, report = "It **works**.", fields = {}) {
    const target = await this.claimed(title, fields);
    await this.call("worker", "hand_in", { ...target, report });
    return target;
  }

  /** @param {string} title */
  async passed(title, report = "It **works**.", fields = {}) {
    const target = await this.handedIn(title, report, fields);
    await this.call("reviewer", "verdict", { ...target, verdict: "pass", reason: "Ran it." });
    return target;
  }

  /** One task in each part of the inbox, and T-000005, which waits for the passed one. */
  async morning() {
    await this.asked("Choose a format", "CSV or **JSON**?");
    await this.passed("Write the parser", undefined, { description: "Parse `a,b`." });
    await this.handedIn("Write the printer");
    await this.claimed("Fetch icons");
    await this.call("owner", "create", { title: "Release", depends_on: ["T-000002"] });
    this.python("tests/page/age-board.py");
    return this;
  }
}

module.exports = { Team, onPath, printed };
