// Usage: node bench/stress.js [ROUNDS [TITLE]]   (after `npm run build`)
// Extreme reviews, against a server whose heap is capped: alone for their CPU time, then with ordinary ones beside them.
// Last, ordinary reviews while another namespace's config is edited in a loop.
// It exits 1 if a review fails, takes more CPU time than its aim, or is kept waiting by those edits.
import { readdirSync, readFileSync } from "node:fs";
import { startServer } from "../scripts/start-server.js";
import { editConfig, TITLE } from "./config-edits.js";
import { machine, median, memoryOf, read, sampleReview, scratchFolder } from "./load.js";

const HEAP_MIB = 160;
const cpuCapMs = (title) => (title in AT_LIMITS ? 250 : 100);
/** The API server waits 3 s for a review. */
const WAIT_CAP_MS = 500;
const EDIT_ROUNDS = 5;
/** The CPU time includes V8's compiler threads, which can double it in any one round. */
const [ROUNDS = 15, ONLY = ""] = process.argv.slice(2);

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** `@@` differs in every request, so that no script is ever cached. */
const command = (script) => ["sh", "-c", `# @@\n${script}`];
const shell = (name, script) => ({ name, image: "busybox", command: command(script) });
const scripts = (count, script) => many(count, (index) => shell(`c${index}`, `# ${index}\n${script}`));
const mounts = (count) => many(count, (index) => ({ name: `v${index}`, mountPath: `/v${index}` }));
const variables = (count, value) => many(count, (index) => ({ name: `V${index}`, value }));
const probes = (script) => ({
  startupProbe: { exec: { command: command(script) } },
  readinessProbe: { exec: { command: command(script) } },
  livenessProbe: { exec: { command: command(script) } },
});
const helpers = (count, fields) => many(count, (index) => ({ name: `c${index}`, image: "redis", ...fields(index) }));

function reviewWith(change) {
  const review = sampleReview();
  change(review.request.object.spec.template.spec, review.request);
  return JSON.stringify(review);
}
const adding = (containers) => reviewWith((spec) => spec.containers.push(...containers));
const nested = (depth) =>
  reviewWith((spec) => (spec.deep = "DEEP")).replace('"DEEP"', "[".repeat(depth) + "]".repeat(depth));
const calls = `f0() { :; }; ${many(15, (n) => `f${n + 1}() { f${n}; f${n}; };`).join(" ")} f15`;

const QUIT = "curl -X POST localhost:9091/quitquitquit";
/** The remedy for a workaround depends on whether it could be removed, so the webhook tries that. */
const withWorkaround = (script, more = []) =>
  reviewWith((spec) => {
    const proxy = {
      name: "proxy",
      image: "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2",
      args: ["a:b:c", "--quitquitquit"],
    };
    spec.containers = [shell("work", script), proxy, ...more];
  });

/** The largest object, the whole budget for scripts, and the most containers that we accept. */
const AT_LIMITS = {
  "an update of a 3 MB object": reviewWith((spec, request) => {
    spec.containers[1].env = many(30_000, (index) => ({ name: `V${index}`, value: `/${"x".repeat(70)}` }));
    Object.assign(request, { operation: "UPDATE", oldObject: request.object });
  }),
  "500 scripts of 2 KB": adding(many(500, (index) => shell(`c${index}`, `# ${index}\n${read("script.sh")}`))),
  "990 helpers with ports and three probes": adding(
    helpers(990, (index) => ({
      ports: [{ containerPort: 1000 + index }],
      volumeMounts: mounts(1),
      ...probes(`test ! -f /v0/done && nc -z localhost ${1001 + index}`),
    })),
  ),
  "990 helpers that 990 init containers dial": reviewWith((spec) => {
    spec.containers.push(...helpers(990, (index) => ({ args: ["--port", String(1000 + index)] })));
    spec.initContainers = many(990, (index) => shell(`wait-${index}`, `nc -z localhost ${1000 + index}`));
  }),
  "500 helpers, 490 workers, 20 mounts each": adding([
    ...helpers(500, () => ({ args: ["/v19/redis.conf"], volumeMounts: mounts(20) })),
    ...many(490, (index) => ({ ...shell(`w${index}`, `./run; touch /v${index % 20}/done`), volumeMounts: mounts(20) })),
  ]),
  "990 helpers with 20 variables each": adding(helpers(990, () => ({ env: variables(20, "http://localhost:1/x") }))),
};

const EXTREMES = {
  ...AT_LIMITS,
  "500 helpers": reviewWith((spec) =>
    spec.containers.push(...many(500, (index) => ({ ...spec.containers[1], name: `c${index}` }))),
  ),
  "20,000 helpers": adding(many(20_000, (index) => ({ name: `c${index}`, image: "redis" }))),
  "a 1 MB script": adding([shell("big", "echo x\n".repeat(150_000))]),
  "500 deeply nested scripts": adding(
    many(500, (index) => shell(`c${index}`, `: ${index}; ${"$(".repeat(150 + index)}`)),
  ),
  "500 scripts that double their calls": adding(many(500, (index) => shell(`c${index}`, `: ${index}; ${calls}`))),
  "2,000 files, touched 3,000 times": adding(scripts(3, `f() { touch ${"a ".repeat(2000)}; }; ${"f;".repeat(3000)}`)),
  "2,000 redirections, 3,000 times": adding(scripts(3, `f() { : ${">a ".repeat(2000)}; }; ${"f;".repeat(3000)}`)),
  "30,000 nested `<(`": adding(scripts(10, "<(".repeat(30_000))),
  "scripts of 15,000 commands": adding(scripts(10, "a;".repeat(15_000))),
  "long scripts with unclosed substitutions": adding(scripts(10, `${"$('".repeat(8)}${"a ".repeat(10_000)}`)),
  "10,000 mounts in two containers": adding([
    ...helpers(1, () => ({ volumeMounts: mounts(10_000), ...probes("test ! -f /v1/done") })),
    { ...shell("w", many(1000, (index) => `touch /v${index}/done`).join("\n")), volumeMounts: mounts(10_000) },
  ]),
  "a workaround in 30 long functions": withWorkaround(
    [...many(30, (n) => `f${n}() { ${"a;".repeat(30)}${QUIT}; }`), ...many(30, (n) => `f${n}`)].join("\n"),
  ),
  "a workaround beside 100 helpers with scripts": withWorkaround(
    `./run && ${QUIT}`,
    helpers(100, (index) => ({ command: command(`${"echo a;".repeat(20)} exec redis-server --port ${1000 + index}`) })),
  ),
  "JSON nested 9,000 deep": nested(9000),
  "JSON nested 3 million deep": nested(3_000_000),
  "a body of 8 MiB": reviewWith((spec) => (spec.padding = "x".repeat(8 * 1024 * 1024))),
};

process.env.NODE_OPTIONS = `--max-old-space-size=${HEAP_MIB}`;
const server = await startServer(scratchFolder());

let sent = 0;

/** The CPU time of all the server's threads so far, in milliseconds. */
const cpuTime = () =>
  readdirSync(`/proc/${server.pid}/task`)
    .map((thread) => parseInt(readFileSync(`/proc/${server.pid}/task/${thread}/schedstat`, "utf8")) / 1e6)
    .reduce((sum, time) => sum + time);

async function alone(path, extreme) {
  const before = cpuTime();
  await timed(path, extreme);
  return cpuTime() - before;
}

async function timed(path, body) {
  const unique = body.replaceAll("@@", sent++);
  const start = performance.now();
  const answer = await server.post(path, unique);
  return { ...answer, took: performance.now() - start };
}

async function beside(extreme) {
  const ordinary = JSON.stringify(sampleReview());
  let done = false;
  const answers = (async () => [
    await timed("/mutate/convert", extreme),
    await timed("/validate/convert", extreme),
  ])().finally(() => (done = true));
  const waits = [];
  while (!done) waits.push((await timed("/mutate/convert", ordinary)).took);
  return { answers: await answers, waits };
}

try {
  console.log(
    `${machine()}; heap capped at ${HEAP_MIB} MiB; the slower of /mutate and /validate, median of ${ROUNDS}\n`,
  );
  console.log(
    "| Review | Answer | CPU time | Aim | Time | Slowest ordinary review beside it |\n|---|---|---|---|---|---|",
  );
  for (const [title, body] of Object.entries(EXTREMES)) {
    if (!title.includes(ONLY)) continue;
    const runs = [];
    const costs = { "/mutate/convert": [], "/validate/convert": [] };
    for (let run = 0; run < ROUNDS; run++) {
      runs.push(await beside(body));
      for (const path of Object.keys(costs)) costs[path].push(await alone(path, body));
    }
    const cost = Math.max(...Object.values(costs).map(median));
    const took = median(runs.map(({ answers }) => Math.max(...answers.map((answer) => answer.took))));
    const [{ status, response }] = runs[0].answers;
    const answer = response ? (response.patch ? "converted" : "admitted") : `refused, ${status}`;
    console.log(
      `| ${title} | ${answer} | ${cost.toFixed(0)} ms | ${cpuCapMs(title)} ms | ${took.toFixed(0)} ms | ${median(runs.map(({ waits }) => Math.max(...waits))).toFixed(0)} ms |`,
    );
    if (cost > cpuCapMs(title) || status >= 500 || response?.warnings?.[0].includes("internal error"))
      process.exitCode = 1;
  }
  console.log(`\nPeak memory: ${memoryOf(server.pid, "VmHWM").toFixed(0)} MiB`);
} finally {
  await server.stop();
}

if (TITLE.includes(ONLY)) {
  const runs = [];
  for (let run = 0; run < EDIT_ROUNDS; run++) runs.push(await editConfig());
  const [slowest, inForce] = ["slowest", "inForce"].map((figure) => median(runs.map((run) => run[figure])));
  console.log(`\n${TITLE}:`);
  console.log(`  the slowest review in another namespace took ${slowest.toFixed(0)} ms`);
  console.log(`  the last version was in force after ${inForce.toFixed(0)} ms`);
  if (slowest > WAIT_CAP_MS) process.exitCode = 1;
}
