// Usage: npm run bench [-- ROUNDS SECONDS]
// Our webhook, the same move as a Pepr module, and a bare server that only parses the review. They take turns, so that
// noise falls on all alike, and the medians are compared. Pepr is installed outside the package's dependencies.
import { execFileSync, spawn } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, openSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureCertificate } from "../dist/server/cert-folder.js";
import { freePort, MAIN } from "../scripts/start-server.js";
import { load, machine, median, memoryOf, read, sampleReview, scratchFolder } from "./load.js";

const [ROUNDS = 7, SECONDS = 3] = process.argv.slice(2).map(Number);
const PEPR = "pepr@1.1.4";

const REVIEWS = {
  "review.json": sampleReview(),
  "2 KB script": sampleReview(read("script.sh")),
  "2 KB script, never cached": sampleReview(`# @@\n${read("script.sh")}`),
};

const SERVERS = {
  ours: {
    args: (port) => [MAIN, "serve", "--host=127.0.0.1", `--port=${port}`, "--health-port=0", "--cert-dir=."],
    path: "/mutate/convert",
    expected: '"patch":',
  },
  pepr: { args: (port) => ["pepr.cjs", port], path: "/mutate/p", expected: '"patch":' },
  limit: { args: (port) => ["floor.cjs", port], path: "/", expected: '"allowed":true' },
};

function installPepr() {
  const prefix = join(import.meta.dirname, "../node_modules/.cache", PEPR);
  if (!existsSync(join(prefix, "node_modules/pepr"))) {
    mkdirSync(prefix, { recursive: true });
    execFileSync("npm", ["install", "--prefix", prefix, "--ignore-scripts", "--loglevel=error", PEPR], {
      stdio: ["ignore", 2, 2],
    });
  }
  return join(prefix, "node_modules");
}

async function start(name, folder) {
  const port = await freePort();
  const log = openSync(join(folder, `${name}.log`), "w");
  const child = spawn(process.execPath, SERVERS[name].args(port), { cwd: folder, stdio: ["ignore", log, "inherit"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const server = { ...SERVERS[name], port, pid: child.pid };
  // Pepr listens for a moment before it is ready to change anything.
  for (let attempt = 0; attempt < 30 && child.exitCode === null; attempt++) {
    await sleep(1000);
    if (await load({ ...server, folder, reviews: [sampleReview()], seconds: 1 }).catch(() => false)) return server;
  }
  throw new Error(`${name} did not start`);
}

execFileSync("sh", ["-c", "command -v wrk >/dev/null || { echo This benchmark needs wrk. >&2; exit 1; }"], {
  stdio: "inherit",
});
const folder = scratchFolder();
await ensureCertificate(folder);
symlinkSync(installPepr(), join(folder, "node_modules"));
for (const file of ["pepr.cjs", "floor.cjs"]) copyFileSync(join(import.meta.dirname, file), join(folder, file));
const servers = [];
for (const name of Object.keys(SERVERS)) servers.push(await start(name, folder));

console.log(`${machine()}; ${PEPR}; medians of ${ROUNDS} turns of ${SECONDS} s\n`);
console.log("| Review | Ours | Pepr | Limit | Ours ÷ Pepr | Ours ÷ limit |\n|---|---|---|---|---|---|");
const row = (what, [ours, pepr, limit], digits) =>
  console.log(
    `| ${[what, ...[ours, pepr, limit].map((value) => value.toFixed(digits)), (ours / pepr).toFixed(2), (ours / limit).toFixed(2)].join(" | ")} |`,
  );

for (const [title, review] of Object.entries(REVIEWS)) {
  const turns = servers.map(() => []);
  // The first round warms the servers up, and is not counted.
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, server] of servers.entries()) {
      const result = await load({ ...server, folder, reviews: [review], seconds: SECONDS });
      if (round > 0) turns[index].push({ ...result, memory: memoryOf(server.pid, "VmRSS") });
    }
  }
  const medians = (key) => turns.map((results) => median(results.map((result) => result[key])));
  row(`${title}: reviews/s`, medians("rate"), 0);
  row(`${title}: p99, ms`, medians("p99"), 1);
  row(`${title}: memory, MiB`, medians("memory"), 0);
}
process.exit();
