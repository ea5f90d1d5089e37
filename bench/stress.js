// Usage: node bench/stress.js   (after `npm run build`)
// Extreme reviews, against a server whose heap is capped, while ordinary ones are sent beside them.
import { startServer } from "../scripts/start-server.js";
import { machine, median, memoryOf, read, sampleReview, scratchFolder } from "./load.js";

const HEAP_MIB = 160;
/** The API server gives up after this long. */
const TIME_CAP_MS = 3000;

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const shell = (name, script) => ({ name, image: "busybox", command: ["sh", "-c", script] });

function reviewWith(change) {
  const review = sampleReview();
  change(review.request.object.spec.template.spec, review.request);
  return JSON.stringify(review);
}
const adding = (containers) => reviewWith((spec) => spec.containers.push(...containers));
const nested = (depth) =>
  reviewWith((spec) => (spec.deep = "DEEP")).replace('"DEEP"', "[".repeat(depth) + "]".repeat(depth));
const calls = `f0() { :; }; ${many(15, (n) => `f${n + 1}() { f${n}; f${n}; };`).join(" ")} f15`;

const EXTREMES = {
  "an update of a 3 MB object": reviewWith((spec, request) => {
    spec.containers[1].env = many(30_000, (index) => ({ name: `V${index}`, value: `/${"x".repeat(70)}` }));
    Object.assign(request, { operation: "UPDATE", oldObject: request.object });
  }),
  "500 helpers": reviewWith((spec) =>
    spec.containers.push(...many(500, (index) => ({ ...spec.containers[1], name: `c${index}` }))),
  ),
  "20,000 helpers": adding(many(20_000, (index) => ({ name: `c${index}`, image: "redis" }))),
  "a 1 MB script": adding([shell("big", "echo x\n".repeat(150_000))]),
  "500 scripts of 2 KB": adding(many(500, (index) => shell(`c${index}`, `# ${index}\n${read("script.sh")}`))),
  "500 deeply nested scripts": adding(
    many(500, (index) => shell(`c${index}`, `: ${index}; ${"$(".repeat(150 + index)}`)),
  ),
  "500 scripts that double their calls": adding(many(500, (index) => shell(`c${index}`, `: ${index}; ${calls}`))),
  "JSON nested 9,000 deep": nested(9000),
  "JSON nested 3 million deep": nested(3_000_000),
  "a body of 8 MiB": reviewWith((spec) => (spec.padding = "x".repeat(8 * 1024 * 1024))),
};

process.env.NODE_OPTIONS = `--max-old-space-size=${HEAP_MIB}`;
const server = await startServer(scratchFolder());

async function timed(path, body) {
  const start = performance.now();
  const answer = await server.post(path, body);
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
  console.log(`${machine()}; heap capped at ${HEAP_MIB} MiB; the slower of /mutate and /validate, median of 5\n`);
  console.log("| Review | Answer | Time | Slowest ordinary review beside it |\n|---|---|---|---|");
  for (const [title, body] of Object.entries(EXTREMES)) {
    const runs = [];
    for (let run = 0; run < 5; run++) runs.push(await beside(body));
    const took = median(runs.map(({ answers }) => Math.max(...answers.map((answer) => answer.took))));
    const [{ status, response }] = runs[0].answers;
    const answer = response ? (response.patch ? "converted" : "admitted") : `refused, ${status}`;
    console.log(
      `| ${title} | ${answer} | ${took.toFixed(0)} ms | ${median(runs.map(({ waits }) => Math.max(...waits))).toFixed(0)} ms |`,
    );
    if (took > TIME_CAP_MS || status >= 500 || response?.warnings?.[0].includes("internal error")) process.exitCode = 1;
  }
  console.log(`\nPeak memory: ${memoryOf(server.pid, "VmHWM").toFixed(0)} MiB`);
} finally {
  await server.stop();
}
