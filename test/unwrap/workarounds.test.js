import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { applyPlan } from "../../src/convert/apply.ts";
import { planConversion } from "../../src/convert/plan.ts";
import { removeWorkarounds } from "../../src/unwrap/remove.ts";
import { validate } from "../../src/index.ts";
import {
  job,
  names,
  native,
  PRIVATE,
  PROXY,
  script,
  sharing,
  sidecarsOf,
  specOf,
  WORK,
  workloadOf,
} from "../support/workloads.js";

const volumes = [{ name: "shared", emptyDir: {} }];
const SERVER = "/cloud_sql_proxy -instances=a:b:c=tcp:5432";
const WATCH = "PID=$!\nwhile true; do\n  if [ -f /shared/done ]; then kill $PID; exit 0; fi\n  sleep 1\ndone\n";
const wrapper = (text = `${SERVER} &\n${WATCH}`) => sharing(script("db", text));
const UNTIL_DONE = `${SERVER} & until [ -f /shared/done ]; do sleep 1; done; kill $!`;
const RELAY = `${UNTIL_DONE}; exit $(cat /shared/done)`;
const QUITTING = { ...PROXY, args: ["--quitquitquit", "a:b:c"] };
const QUIT = "curl -sX POST localhost:9091/quitquitquit";
const PKILL = "pkill cloud-sql-proxy";
const SHARED_PROCESSES = { shareProcessNamespace: true };

function fixed(containers, options) {
  const source = job(containers, options);
  const { analysis, cautions } = removeWorkarounds(workloadOf(source));
  const object = applyPlan(analysis.workload, planConversion(analysis, "source"));
  return { source, object, spec: specOf(object), cautions: cautions.join("\n") };
}

describe("a marker file", () => {
  test("goes with its wrapper, its trap and its volume", () => {
    const work = sharing(script("work", 'trap "touch /shared/done" EXIT\n# The real thing\n./run\n'));
    const { object, cautions } = fixed([work, wrapper()], { volumes });
    const initContainers = [native(script("db", `exec ${SERVER}\n`))];
    expect(object).toEqual(job([script("work", "# The real thing\n./run\n")], { initContainers }));
    expect(cautions).toBe("");
  });

  test.each([
    `${SERVER} & P=$!; (while :; do [ -f /shared/done ] && kill $P; sleep 1; done) & wait $P; exit 0`,
    `(until [ -e /shared/done ]; do sleep 1; done; pkill cloud_sql) & ${SERVER}`,
    `end() { kill $!; }; trap end TERM; rm -f /shared/done; ${SERVER} & until [[ -f /shared/done ]]; do sleep 1; done; end`,
    `trap 'kill $!' TERM; ${SERVER} & while [ ! -f /shared/done ]; do sleep 2; done`,
  ])("is not watched any more by: %s", (text) => {
    const { spec } = fixed([sharing(WORK), wrapper(text)], { volumes });
    expect(spec.initContainers[0].command[2]).toBe(`exec ${SERVER}`);
    // The work's image writes it, so it still needs the folder.
    expect(spec.volumes).toEqual(volumes);
  });

  test("is still written where another container waits for it", () => {
    const work = sharing(script("work", "./run && touch /shared/done"));
    const upload = sharing(script("upload", "until [ -f /shared/done ]; do sleep 1; done; ./upload"));
    const { spec } = fixed([work, upload, wrapper()], { volumes });
    expect([spec.containers, names(spec.initContainers)]).toEqual([[work, upload], ["db"]]);
  });

  test.each([
    ["outlives the Pod", "./run", { volumes: [{ name: "shared", persistentVolumeClaim: { claimName: "a" } }] }],
    ["is tested by the work", "[ -f /shared/done ] || ./run", { volumes }],
    ["may be read by a sidecar", "./run", { volumes, initContainers: [native(sharing(PRIVATE))] }],
  ])("is still written if it %s", (_, text, options) => {
    const work = sharing(script("work", `${text} && touch /shared/done`));
    const { spec } = fixed([work, wrapper()], options);
    expect(spec.containers).toEqual([work]);
  });

  test.each([
    ["./run; rc=$?; echo $rc > /shared/done; exit $rc", "./run; rc=$?; exit $rc"],
    ["trap 'echo $? > /shared/done' EXIT; ./run", "./run"],
  ])("goes with a wrapper that exits as the work does: %s", (before, after) => {
    const { spec } = fixed([sharing(script("work", before)), wrapper(RELAY)], { volumes });
    expect(spec.containers).toEqual([script("work", after)]);
  });

  test("that says the helper is ready is written by a startup probe", () => {
    const wait = "until [ -f /shared/up ]; do sleep 1; done; ./run";
    const work = sharing(script("work", `trap 'touch /shared/done' EXIT; ${wait}`));
    const text = `${SERVER} &\nwhile ! pgrep cloud_sql; do sleep 1; done\ntouch /shared/up\n${WATCH}`;
    const { spec, cautions } = fixed([work, wrapper(text)], { volumes });
    expect([cautions, spec.containers, spec.volumes]).toEqual(["", [sharing(script("work", wait))], volumes]);
    expect(spec.initContainers[0].startupProbe.exec.command[2]).toBe("pgrep cloud_sql && touch /shared/up");
  });

  test("leaves a volume that may hold something else", () => {
    const work = sharing(script("work", "./run -o /shared/out && touch /shared/done"));
    expect(fixed([work, wrapper()], { volumes }).spec.volumes).toEqual(volumes);
  });
});

describe("the work's script", () => {
  test.each([
    [`./run; rc=$?; ${QUIT}; exit $rc`, "./run; rc=$?; exit $rc"],
    [`./run && ${QUIT}`, "./run"],
    [`set -e\n./run\n${QUIT} || true\n`, "set -e\n./run\n"],
    [`trap '${QUIT}; echo proxy stopped' EXIT; ./run`, "./run"],
    [`trap 'echo "status $?"; sleep 9; ${QUIT}' EXIT; ./run`, `trap 'echo "status $?"; sleep 9; ' EXIT; ./run`],
    [`./run && echo "$ROWS rows" && ${QUIT}`, './run && echo "$ROWS rows"'],
    [`./run; (test -s out && ${QUIT})`, "./run; (test -s out)"],
    [`./run && { awk -f sum.awk out && ${QUIT}; }`, "./run && { awk -f sum.awk out; }"],
    [`set -x\nset -e\n./run | tee log\n${QUIT} -o /dev/null || exit 1\n`, "set -x\nset -e\n./run | tee log\n"],
    [`./run && timeout 5 ${QUIT} -H Content-Type:text/plain`, "./run"],
    ["./run && wget -qO- --post-data '' http://127.0.0.1:9091/quitquitquit", "./run"],
    [`./run; rc=$?\nfor i in 1 2 3; do ${QUIT} && break; sleep 1; done\nexit $rc`, "./run; rc=$?\nexit $rc"],
    [`end() { ${QUIT}; }; ./run; rc=$?; end; exit $rc`, "end() { true; }; ./run; rc=$?; end; exit $rc"],
    [
      `trap '${QUIT}; curl -XPOST localhost:15020/quitquitquit' EXIT; ./run`,
      "trap 'curl -XPOST localhost:15020/quitquitquit' EXIT; ./run",
    ],
    [`./run || { ${QUIT}; exit 1; }\n./more && ${QUIT}`, "./run || { exit 1; }\n./more"],
    [`./run; rc=$?\nuntil ${QUIT}; do sleep 1; done\nexit $rc`, "./run; rc=$?\nexit $rc"],
    [`end() {\n  ./report\n  ${QUIT}\n}\ntrap end EXIT\n./run`, "end() {\n  ./report\n  true\n}\ntrap end EXIT\n./run"],
  ])("loses its quit call: %s", (before, after) => {
    const { spec, cautions } = fixed([script("work", before), QUITTING]);
    expect([spec.containers[0].command[2], spec.initContainers[0].args, cautions]).toEqual([after, ["a:b:c"], ""]);
  });

  test.each([
    `./run; rc=$?; ${PKILL}; exit $rc`,
    "./run; rc=$?; for name in cloud-sql-proxy; do echo $name; sudo pkill $name; done; exit $rc",
    "./run; rc=$?; for pid in $(pgrep cloud-sql); do kill $pid; done; exit $rc",
    `./run; rc=$?; while pgrep cloud-sql >/dev/null; do ${PKILL}; sleep 1; done; exit $rc`,
    './run; rc=$?; p=$(pidof cloud-sql-proxy); if [ -n "$p" ]; then echo "TERM $p"; kill $p; sleep 2; fi; exit $rc',
    "./run; rc=$?; kill -INT $(pidof cloud-sql-proxy); exit $rc",
    "./run; rc=$?; pid=$(pgrep cloud-sql) && kill $pid; exit $rc",
    "./run; rc=$?; ps aux | grep cloud-sql-proxy | grep -v grep | awk '{print $2}' | xargs kill; exit $rc",
  ])("loses its kill command, and the Pod its shared processes: %s", (text) => {
    const { object } = fixed([script("work", text), PROXY], SHARED_PROCESSES);
    expect(object).toEqual(job([script("work", "./run; rc=$?; exit $rc")], { initContainers: [native(PROXY)] }));
  });

  test.each([`./run; ${QUIT}`, `./run; ${QUIT}; exit $?`, `if ./run; then ${QUIT}; else ${QUIT}; fi`])(
    "keeps the status with which a workaround hid a failure, and says so: %s",
    (text) => {
      const { spec, cautions } = fixed([script("work", text), QUITTING]);
      expect([spec.containers[0].command[2], cautions]).toEqual([
        text.replaceAll(QUIT, "true"),
        expect.stringContaining("hid a failure"),
      ]);
    },
  );
});

test("a container that only kills goes", () => {
  const killer = script("manager", `while pgrep report; do sleep 1; done; ${PKILL}`);
  expect(fixed([WORK, killer, PROXY], SHARED_PROCESSES).object).toEqual(
    job([WORK], { initContainers: [native(PROXY)] }),
  );
});

test("a killer's annotation or variable goes, but for the names of others", () => {
  const listing = (list) => ({ annotations: { "riskified.com/sidecars": list } });
  const initContainers = [native(PRIVATE)];
  expect(fixed([WORK, PRIVATE], listing("extra")).object).toEqual(job([WORK], { initContainers }));
  expect(fixed([WORK, PRIVATE], listing("extra,istio-proxy")).object).toEqual(
    job([WORK], { initContainers, ...listing("istio-proxy") }),
  );
  const env = [{ name: "KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT", value: "true" }];
  expect(fixed([WORK, { ...PRIVATE, env }]).object).toEqual(job([WORK], { initContainers }));
});

test("kubexit loses its death dependency, unless a birth dependency needs the helper in its place", () => {
  const variable = (name, value) => ({ name: `KUBEXIT_${name}`, value });
  const helper = { ...PROXY, command: ["kubexit", "cloud-sql-proxy"], env: [variable("NAME", PROXY.name)] };
  const dying = { ...helper, env: [...helper.env, variable("DEATH_DEPS", WORK.name)] };
  expect(fixed([WORK, dying]).spec.initContainers).toEqual([native(helper)]);
  const { source, object } = fixed([{ ...WORK, env: [variable("BIRTH_DEPS", PROXY.name)] }, dying]);
  expect(object).toEqual(source);
});

test.each(["|| exit 1", "; ps aux > /out/processes"])("a killer that does more stays in the Pod: %s", (more) => {
  const killer = script("killer", `while pgrep report; do sleep 1; done; [ -f /out/ok ] ${more}; ${PKILL}`);
  expect(names(fixed([WORK, killer, PROXY], SHARED_PROCESSES).spec.containers)).toContain("killer");
});

const REDIS = { name: "cache", image: "redis:7" };
const TOUCH = sharing(script("work", "./run && touch /shared/done"));
test.each([
  ["goes on after", [script("work", "./run; redis-cli shutdown; ./upload dump.rdb"), REDIS]],
  [
    "goes on after",
    [script("work", `./run; ${PKILL}; while pgrep cloud-sql; do sleep 1; done`), PROXY],
    SHARED_PROCESSES,
  ],
  ["part of a loop", [script("work", `for x in a b; do ./run $x; ${QUIT}; done`), QUITTING]],
  [
    "cannot be taken out",
    [script("work", "./run; python -c 'post(\"http://localhost:9091/quitquitquit\")'"), QUITTING],
  ],
  ["cannot be taken out", [script("work", "./run; redis-cli -h other shutdown"), REDIS]],
  ["cannot be taken out", [script("work", "./run; curl -XPOST other:9091/quitquitquit"), QUITTING]],
  ["cannot be taken out", [script("work", "./run; curl localhost:9091/recordings/7/stop"), QUITTING]],
  ["cannot be taken out", [script("work", `./run; ${QUIT} -o report.json`), QUITTING]],
  ["cannot be taken out", [script("work", "./run; redis-cli publish orders shutdown"), REDIS]],
  ["cannot be taken out", [script("work", "./run; redis-cli shutdown save"), REDIS]],
  ["cannot be taken out", [script("work", `./run; ${QUIT} <<END\nbye\nEND\n`), QUITTING]],
  ["goes on after", [script("work", "end() { redis-cli shutdown; }; ./run; end; ./upload"), REDIS]],
  ["goes on after", [script("work", "(trap 'redis-cli shutdown' EXIT; ./run); ./upload"), REDIS]],
  [
    "part of a loop",
    [script("work", `./run & while true; do if [ -f out ]; then ${QUIT}; break; fi; sleep 1; done`), QUITTING],
  ],
  ["may not exit with the same", [sharing(script("work", "./run; echo $? > /shared/done")), wrapper(RELAY)]],
  ["may not exit with the same", [TOUCH, wrapper(`${UNTIL_DONE}; exit $(< /shared/done)`)]],
  ["what the marker holds", [TOUCH, wrapper(`${UNTIL_DONE}; s=$(cat /shared/done); [ "$s" = ok ]`)]],
  ["more than one file", [TOUCH, wrapper(`${UNTIL_DONE}; if [ -f /shared/failed ]; then exit 1; fi`)]],
  ["time limit", [TOUCH, wrapper(`${SERVER} & until [ -f /shared/done ] || [ $((i+=1)) = 99 ]; do sleep 1; done`)]],
  [
    "another container",
    [TOUCH, wrapper(`${UNTIL_DONE}; pkill redis-server`), { ...REDIS, command: ["./redis-server.sh"] }],
    SHARED_PROCESSES,
  ],
  ["does not show", [WORK, QUITTING]],
  ["does not show", [WORK, PROXY], SHARED_PROCESSES],
  ["replaces another", [script("work", `trap ./tidy EXIT; ./run; trap '${QUIT}' EXIT`), QUITTING]],
  ["may tell the work that it is ready", [TOUCH, wrapper(`${SERVER} &\nsleep 1; touch /shared/up\n${WATCH}`)]],
  ["nothing else shows", [TOUCH, wrapper(`./upload &\n${WATCH}`)]],
  ["preStop", [TOUCH, wrapper("fluent-bit -i tail & until [ -f /shared/done ]; do sleep 1; done; sleep 20; kill $!")]],
  ["would miss", [TOUCH, wrapper(`${SERVER} -credential_file=/shared/key.json &\n${WATCH}`)]],
  ["time limit", [WORK, script("cache", "timeout 60 redis-server")]],
])("a workaround stays whole: %s", (reason, containers, options) => {
  const { source, object, cautions } = fixed(containers, { volumes, ...options });
  expect([object, cautions]).toEqual([source, expect.stringContaining(reason)]);
});

test.each([
  [1, QUIT, { initContainers: [native(PROXY)] }],
  [1, QUIT, {}],
  [0, QUIT, { initContainers: [native(QUITTING)] }],
  [0, "curl -XPOST localhost:15020/quitquitquit", {}],
  [1, "curl -XPOST localhost:15020/quitquitquit", { labels: { "sidecar.istio.io/inject": "false" } }],
])("there are %i warnings that nothing answers %s in %j", (count, call, options) => {
  const { findings } = validate(job([script("work", `./run; ${call}`)], options));
  expect(findings.filter(({ message }) => message.includes("nothing in the manifest answers"))).toHaveLength(count);
});

describe("in real shells", () => {
  const folder = mkdtempSync(join(tmpdir(), "workarounds-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const program = (name, text) => writeFileSync(join(folder, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  program("step", 'echo "step $1"; exit "$1"');
  program("curl", "true");
  program("pkill", "true");

  const steps = fc.constantFrom("step 0", "step 3", "step 0 && step 4", "step 5 || step 0", "step 6 | cat", "true");
  const stops = fc.constantFrom(QUIT, PKILL, `${QUIT} || true`, `${QUIT} >/dev/null 2>&1`, `${QUIT} || exit 1`);
  const endings = (stops) =>
    fc
      .tuple(steps, stops)
      .chain(([step, stop]) =>
        fc.constantFrom(
          `${step}; ${stop}`,
          `${step}\n${stop}\n`,
          `${step} && ${stop}`,
          `${step} || ${stop}`,
          `${step} && ${stop} && exit 7`,
          `${step} && ${stop}; exit`,
          `${step} && ${stop} || ${stop}`,
          `${step} && ${stop}; sleep 0`,
          `${step}; rc=$?; ${stop}; exit $rc`,
          `${step}; ${stop}; exit $?`,
          `${step}; ${stop}; ${stop}; exit`,
          `${step}; [ $? = 0 ] && ${stop}`,
          `${step}; test $? = 0 || ${stop}`,
          `${step}; if [ $? = 0 ]; then ${stop}; fi`,
          `if ${step}; then ${stop}; else ${stop}; exit 8; fi`,
          `${step} || { ${stop}; exit 9; }`,
          `(${step}; ${stop})`,
          `${step}; (test $? = 0 && ${stop})`,
          `${step}; rc=$?; { ${stop}; [ $rc = 0 ]; }`,
          `${step}; echo "got $?" && ${stop}`,
          `${step} && ${stop} && ${stop}; sleep 0`,
          `end() { ${stop}; }; ${step}; end`,
          `${step}; \\\n${stop}; \\\nexit 2`,
          `trap '${stop}' EXIT; ${step}`,
          `trap 'rc=$?; ${stop}; exit $rc' EXIT\n${step}`,
          `trap '${stop}; exit' EXIT\n${step}`,
          `end() { ${stop}; }; trap end EXIT; ${step}`,
          `${step}; trap '${stop}' EXIT`,
        ),
      );
  const starts = fc.constantFrom("", "set -e; ", "set -e\nstep 0\n", "step 1; ", "step 0; set -e; ");
  const sample = (arbitrary, runs) =>
    fc.sample(arbitrary, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? runs) });
  const scripts = (lines, runs) => sample(fc.tuple(starts, endings(lines)), runs).map((parts) => parts.join(""));
  const marker = join(folder, "done");

  describe.each(["/bin/sh", "/bin/bash"].filter(existsSync))("%s", (shell) => {
    const run = (text) => {
      const { status, stdout, stderr } = spawnSync(shell, ["-c", text.replaceAll("/shared/done", marker)], {
        env: { PATH: `${folder}:/usr/bin:/bin` },
        encoding: "utf8",
        // With a socket for its input, bash would read ~/.bashrc.
        stdio: ["ignore", "pipe", "pipe"],
        timeout: 10_000,
      });
      return { status, stdout, stderr };
    };

    test.each([
      ["a call or signal", scripts(stops, 60), QUITTING],
      ["a marker", scripts(fc.constantFrom("touch /shared/done", "echo ok > /shared/done"), 20), wrapper()],
    ])("does the same work without %s, with the same exit status", (_, texts, helper) => {
      const edited = texts.flatMap((text) => {
        const { object, spec } = fixed([sharing(script("work", text)), helper], { volumes, ...SHARED_PROCESSES });
        return sidecarsOf(object).length > 0 ? [[text, spec.containers[0].command[2]]] : [];
      });
      expect(edited.length).toBeGreaterThan(texts.length * 0.8);
      for (const [before, after] of edited) {
        expect(after).not.toMatch(/curl|pkill|shared/);
        expect(run(after), `${before}\nbecame\n${after}`).toEqual(run(before));
      }
    });

    test("starts an unwrapped server as its wrapper did, in the shell's own process", () => {
      program("cloud_sql_proxy", 'echo "$PWD $MODE $*"; echo "parent $PPID" >&2; touch "${0%/*}/done"');
      const wrappers = fc.tuple(
        fc.constantFrom("", "set -e\n", "cd /usr; export MODE=a; ", "end() { :; }; trap end TERM\n"),
        fc.constantFrom("", "MODE=b "),
        fc.constant("cloud_sql_proxy \\\n  '-instances=a:b:c=tcp:5432' &"),
        fc.constantFrom(" ", "\nPID=$!\n"),
        fc.constantFrom(
          "until [ -f /shared/done ]; do sleep 0.01; done",
          "while :; do if test -e /shared/done; then exit 0; fi; sleep 0.01; done",
        ),
      );
      for (const before of sample(wrappers, 8).map((parts) => parts.join(""))) {
        const after = fixed([TOUCH, wrapper(before)], { volumes }).spec.initContainers[0].command[2];
        rmSync(marker, { force: true });
        const wrapped = run(before);
        expect(run(after), before).toEqual({ ...wrapped, stderr: `parent ${process.pid}\n` });
      }
    });
  });
});
