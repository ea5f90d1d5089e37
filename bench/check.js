// Usage: node bench/check.js [ROUNDS]   (after `npm run build`)
// Times whole processes. They take turns, so that noise falls on all alike, and the medians are compared.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { machine, median, scratchFolder } from "./load.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const ROUNDS = Number(process.argv[2] ?? 5);

const PARSE = `
  const fs = require("node:fs"), yaml = require("yaml"), path = process.argv[1];
  const files = fs.statSync(path).isFile() ? [path] : fs.readdirSync(path).map((name) => path + "/" + name);
  for (const file of files) yaml.parseAllDocuments(fs.readFileSync(file, "utf8")).map((document) => document.toJS());`;

const cases = join(ROOT, "test/cases");
const samples = readdirSync(cases).map((name) => readFileSync(join(cases, name), "utf8"));
const manifests = (count) =>
  Array.from({ length: count }, (_, i) => samples[i % samples.length].replace(/^ {2}name: .*/m, `  name: job-${i}`));

/** `args` may be a function, which prepares the run and is not timed. */
function time(run) {
  const args = typeof run === "function" ? run() : run;
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: ROOT, maxBuffer: Infinity });
  const took = performance.now() - start;
  // Exit 1 is also that of a crash, which unlike a finding writes to stderr.
  if (status !== 0 && (status !== 1 || /^\s+at /m.test(stderr))) throw new Error(`exit ${status}: ${stderr}`);
  return took;
}

function compare(what, target, ours, theirs, rounds = ROUNDS) {
  const turns = Array.from({ length: rounds }, () => [time(ours), time(theirs)]);
  const [a, b] = [0, 1].map((side) => median(turns.map((turn) => turn[side])));
  const verdict = a / b <= target ? "met" : "MISSED";
  console.log(`| ${what} | ${a.toFixed(0)} ms | ${b.toFixed(0)} ms | ${(a / b).toFixed(2)} | ${target}: ${verdict} |`);
  if (verdict !== "met") process.exitCode = 1;
}

const folder = scratchFolder();
const [files, small, large] = ["files", "500.yaml", "5000.yaml"].map((name) => join(folder, name));
mkdirSync(files);
manifests(5000).forEach((text, index) => writeFileSync(join(files, `${index}.yaml`), text));
writeFileSync(small, manifests(500).join("---\n"));
writeFileSync(large, manifests(5000).join("---\n"));
const { bin } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const check = (path) => [bin["native-sidecars"], "check", path];

console.log(`${machine()}\n`);
console.log("| Run | Median | Compared with | Ratio | Target |\n|---|---|---|---|---|");
compare("`check` on one file, against `node -e 0`", 5, check(join(cases, "sql-proxy.yaml")), ["-e", "0"], ROUNDS * 5);
compare(
  "`check` on one with a script, against `node -e 0`",
  5,
  check(join(cases, "endless-loop.yaml")),
  ["-e", "0"],
  ROUNDS * 5,
);
compare("`check` on 5,000 manifests in one file, against the parse", 2, check(large), ["-e", PARSE, large]);
compare("`check` on 5,000 files, against the parse", 2, check(files), ["-e", PARSE, files]);
compare("`check` on 5,000 manifests, against 500", 12, check(large), check(small));

const job = readFileSync(join(ROOT, "examples/migrate-job.yaml"), "utf8");
const fixJobs = (flag, count) => () => {
  const path = join(folder, "jobs.yaml");
  writeFileSync(
    path,
    Array.from({ length: count }, (_, i) => job.replace("name: migrate", `name: job-${i}`)).join("---\n"),
  );
  return [bin["native-sidecars"], "fix", flag, path];
};
compare(
  "`fix --diff` on 2,000 Jobs in one file, against `--write`",
  1.5,
  fixJobs("--diff", 2000),
  fixJobs("--write", 2000),
);
compare("`fix --diff` on 2,000 Jobs, against 500", 4, fixJobs("--diff", 2000), fixJobs("--diff", 500));
