// A git repository beside a team's board, and the real `run` on it, with the scripted agent.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");

const AGENT = path.join(__dirname, "../../../fixtures/agent.sh");

class Night {
  /** @param {import("./team.cjs").AnyTeam} team @param {Record<string, string>} files What main has. */
  constructor(team, files = { README: "A shop\n" }) {
    /** @type {import("./team.cjs").AnyTeam} */
    this.team = team;
    const build = path.dirname(process.env.SERVER ?? "");
    const PATH = `${build}${path.delimiter}${process.env.PATH}`;
    team.env = { ...team.env, PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    for (const folder of ["shop", "records"]) fs.mkdirSync(team.file(folder));
    for (const [name, text] of Object.entries(files))
      fs.writeFileSync(team.file(`shop/${name}`), text);
    this.shell(`git init --initial-branch=main
      git config user.name Tests && git config user.email tests@example.com
      git add --all && git commit --message=Start`);
  }

  /** As the person would type it in their checkout. @param {string} command */
  shell(command) {
    const options = { cwd: this.team.file("shop"), env: this.team.env };
    return execFileSync("sh", ["-ec", command], { ...options, encoding: "utf8" });
  }

  /** A ready task, and what its worker does before it commits. @param {string} title */
  async add(title, script = "", fields = {}) {
    const { task } = await this.team.call("owner", "create", { title, status: "ready", ...fields });
    fs.writeFileSync(this.team.file(`records/${task.id}.worker.sh`), script);
  }

  /** @param {string[]} flags */
  start(...flags) {
    const { team } = this;
    const places = [
      `--db=${team.file("board.db")}`,
      `--dir=${team.file("shop")}`,
      `--allow-path=${team.file("records")}`,
    ];
    return team.start(["run", ...places, ...flags, "--", "sh", AGENT, team.file("records")]);
  }

  /** Until there is nothing left to do. @param {string[]} flags */
  async run(...flags) {
    const run = this.start("--until-idle", ...flags);
    run.stdout.resume();
    assert.deepEqual(await once(run, "exit"), [0, null], this.team.stderr);
  }
}

module.exports = { Night };
