// The webhook tries the removal of a workaround in order to word a remedy. Whatever the Pod holds, that work stays in
// proportion to what it is charged. It is counted by V8, as the number of functions and blocks that ran.
import { Session } from "node:inspector/promises";
import { afterAll, expect, test } from "vitest";

const BLOCKS_PER_UNIT = 12;

// V8 counts only in code that it compiles after this.
const session = new Session();
session.connect();
await session.post("Profiler.enable");
await session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
afterAll(() => session.disconnect());
const { analyze } = await import("../../src/detect/analyze.ts");
const { removalOf } = await import("../../src/detect/removal.ts");
const { TRIAL_BUDGET } = await import("../../src/shell/budget.ts");
const { ScriptCache } = await import("../../src/shell/cache.ts");
const { job, PROXY, script, workloadOf } = await import("../support/workloads.js");
const { fixed, PKILL, QUIT, QUITTING, SERVER, SHARED_PROCESSES, signalling, volumes } = await import("./support.js");

async function blocksRun() {
  const { result } = await session.post("Profiler.takePreciseCoverage");
  const functions = result.filter(({ url }) => /\/(src|unbash)\//.test(url)).flatMap(({ functions }) => functions);
  return functions.flatMap(({ ranges }) => ranges).reduce((sum, { count }) => sum + count, 0);
}

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const lines = (count, make) => many(count, make).join("\n");
const quitting = (text) => [script("work", text), QUITTING];
const watch = (count) => `${SERVER} &\nuntil [ -f /signal/done ]; do ${"sleep 1; ".repeat(count)}done; kill $!`;
const doubling = `f0() { :; }; ${lines(8, (n) => `f${n + 1}() { f${n}; f${n}; }`)}\n`;

/** Each is made in several sizes, since the worst case is just under some limit. */
const PODS = {
  "many commands": (size) => quitting(`${"a;".repeat(size)}${QUIT}`),
  "many stops": (size) => quitting(`${"a;".repeat(size)}${lines(31, () => QUIT)}`),
  "many functions that stop": (size) =>
    quitting(lines(30, (n) => `f${n}() { ${"a;".repeat(size / 30)}${QUIT}; }`) + lines(30, (n) => `\nf${n}`)),
  "many traps": (size) => quitting(`${lines(31, (n) => `trap '${"a;".repeat(size / 8)}' ${n + 1}`)}\n${QUIT}`),
  "deep nesting": (size) => quitting(`${"{ ".repeat(17)}${"a;".repeat(size)}${QUIT};${" };".repeat(17)}`),
  "deep nesting in a trap": (size) =>
    quitting(`trap '${"{ ".repeat(17)}${"a;".repeat(size)}${QUIT};${" };".repeat(17)}' EXIT; a`),
  "many process names": (size) => [
    script("work", `${lines(size / 4, (n) => `p${n}`)}\nkillall ${many(size, (n) => `name${n}`).join(" ")}; ${PKILL}`),
    PROXY,
  ],
  "one lookup for many kills": (size) => [
    script("work", `p=$(pidof ${many(size, (n) => `name${n}`).join(" ")}); ${"kill $p;".repeat(size / 4)}${PKILL}`),
    PROXY,
  ],
  "eight wrappers": (size) => [
    signalling(script("work", "./run && touch /signal/done")),
    ...many(8, (n) => signalling(script(`db${n}`, watch(size / 4)))),
  ],
  "calls that double": (size) => quitting(`${doubling}${"f8;".repeat(size / 30)}${QUIT}`),
  "many other helpers": (size) => [
    ...quitting(`./run && ${QUIT}`),
    ...many(size - 2, (n) => ({ name: `c${n}`, image: "redis", args: ["--port", `${1000 + n}`] })),
  ],
};

const jobWith = (title, size) =>
  job(PODS[title](size), { volumes, ...(/process|kills/.test(title) && SHARED_PROCESSES) });

test.each(Object.keys(PODS))(
  "the trials of a Pod with %s stay within one budget",
  { timeout: 120_000 },
  async (title) => {
    const tried = [];
    for (const size of [60, 480, 960]) {
      const analysis = analyze(workloadOf(jobWith(title, size)));
      await blocksRun();
      tried.push(removalOf(analysis));
      const blocks = await blocksRun();
      expect(analysis.trials.spent).toBeLessThanOrEqual(TRIAL_BUDGET);
      expect(blocks, `size ${size}`).toBeLessThan(BLOCKS_PER_UNIT * TRIAL_BUDGET);
    }
    expect(tried[0]).toBeDefined();
  },
);

test("a workaround stays, with a reason, once the budget is spent", () => {
  const [small, large] = [10, 200].map((size) => fixed(PODS["many other helpers"](size)));
  expect(small.cautions).not.toContain("stays");
  expect(large.cautions).toContain("too large to check the edit");
  expect(large.spec.containers.map(({ name }) => name)).toEqual(["work", QUITTING.name]);
});

test("a trial that is cut short at any point makes no edit, and the cache changes no cost", () => {
  const workload = workloadOf(jobWith("eight wrappers", 4));
  const trial = (options) => {
    const analysis = analyze(workload, options);
    return { outcome: removalOf(analysis).outcome, spent: analysis.trials.spent };
  };
  const full = trial({});
  expect(full.outcome.patch).toBeDefined();
  const scripts = new ScriptCache();
  expect([trial({ scripts }).spent, trial({ scripts }).spent]).toEqual([full.spent, full.spent]);
  for (let tenths = 0; tenths < 10; tenths++)
    expect(trial({ trialBudget: Math.floor((full.spent * tenths) / 10) }).outcome.message).toContain("too large");
  expect(trial({ trialBudget: full.spent - 1 }).outcome.message).toContain("too large");
});
