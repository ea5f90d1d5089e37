import { describe, expect, test } from "vitest";
import { validate } from "../../src/index.ts";
import { job, names, native, PRIVATE, PROXY, script, sharing, sidecarsOf, WORK } from "../support/workloads.js";
import { fixed, PKILL, QUIT, QUITTING, SERVER, SHARED_PROCESSES, signalling, TOUCH, volumes } from "./support.js";
import { WATCH, withoutWorkarounds, wrapper } from "./support.js";

const UNTIL_DONE = "until [ -f /signal/done ]; do sleep 1; done";
const WRAPPER = `${SERVER} & ${UNTIL_DONE}; kill $!`;
const REDIS = { name: "cache", image: "redis:7" };

describe("a marker file", () => {
  test("goes with its wrapper, its trap and its volume", () => {
    const work = signalling(script("work", 'trap "touch /signal/done" EXIT\n# The real thing\n./run\n'));
    const { object, cautions } = fixed([work, wrapper()], { volumes });
    const initContainers = [native(script("db", `exec ${SERVER}\n`))];
    expect(object).toEqual(job([script("work", "# The real thing\n./run\n")], { initContainers }));
    expect(cautions).toBe("");
  });

  test.each([
    `${SERVER} & P=$!; (while :; do [ -f /signal/done ] && kill $P; sleep 1; done) & wait $P; exit 0`,
    `(until [ -e /signal/done ]; do sleep 1; done; pkill cloud_sql) & ${SERVER}`,
    `end() { kill $!; }; trap end TERM; rm -f /signal/done; ${SERVER} & until [[ -f /signal/done ]]; do sleep 1; done; end`,
    `trap 'kill $!' TERM; ${SERVER} & while [ ! -f /signal/done ]; do sleep 2; done`,
  ])("is not watched any more by: %s", (text) => {
    expect(fixed([TOUCH, wrapper(text)], { volumes }).spec.initContainers[0].command[2]).toBe(`exec ${SERVER}`);
  });

  test.each([
    ["outlives the Pod", "./run", { volumes: [{ name: "shared", persistentVolumeClaim: { claimName: "a" } }] }],
    ["has a size", "./run", { volumes: [{ name: "shared", emptyDir: { sizeLimit: "50Gi" } }] }],
    ["is in memory", "./run", { volumes: [{ name: "shared", emptyDir: { medium: "Memory" } }] }],
    ["is looked at by the work", "[ -f /signal/done ] || ./run", { volumes }],
    ["holds the work's output", "./run -o /signal/out", { volumes }],
    ["may be read by a sidecar", "./run", { volumes, initContainers: [native(signalling(PRIVATE))] }],
    [
      "is named to an injector",
      "./run",
      { volumes, annotations: { "sidecar.istio.io/userVolumeMount": '{"shared":{}}' } },
    ],
    ["is filled by an init container", "./run", { volumes, initContainers: [signalling(PRIVATE)] }],
  ])("is still written, and its volume stays, if that %s", (_, text, options) => {
    const work = signalling(script("work", `${text} && touch /signal/done`));
    const { object, spec, cautions } = fixed([work, wrapper()], options);
    expect([spec.containers, spec.volumes]).toEqual([[work], options.volumes]);
    expect([sidecarsOf(object).includes("db"), cautions]).toEqual([true, expect.stringContaining("still writes")]);
  });

  test.each(["/shared", "/tmp", "/scratch", "/var/run/postgresql", "/var/lib/podman", "/data/done"])(
    "keeps its volume at %s, which a program may use without being told to",
    (folder) => {
      const inFolder = ({ name, command }) => sharing(script(name, command[2].replaceAll("/signal", folder)), folder);
      const { spec } = fixed([TOUCH, wrapper()].map(inFolder), { volumes });
      expect([spec.containers, spec.volumes, names(spec.initContainers)]).toEqual([[inFolder(TOUCH)], volumes, ["db"]]);
    },
  );

  test("keeps its volume beside variables that are not in the manifest", () => {
    const envFrom = [{ configMapRef: { name: "settings" } }];
    const { spec } = fixed([{ ...TOUCH, envFrom }, wrapper()], { volumes });
    expect([spec.containers, spec.volumes]).toEqual([[signalling(script("work", "./run", { envFrom }))], volumes]);
  });
});

describe("the work's script", () => {
  test.each([
    [`./run; rc=$?; ${QUIT}; exit $rc`, "./run; rc=$?; exit $rc"],
    [`./run && ${QUIT}`, "./run"],
    [`set -e\n./run\n${QUIT} || true\n`, "set -e\n./run\n"],
    [`trap '${QUIT}; echo proxy stopped' EXIT; ./run`, "./run"],
    [`trap 'echo "status $?"; sleep 9; ${QUIT}' EXIT; ./run`, `trap 'echo "status $?"; sleep 9; ' EXIT; ./run`],
    [`trap '${QUIT}' EXIT TERM; ./run`, "trap 'true' EXIT TERM; ./run"],
    [`trap './report; ${QUIT}' EXIT; ./run`, "trap './report; true' EXIT; ./run"],
    [`. ./env; trap '${QUIT}' EXIT; ./run`, ". ./env; ./run"],
    [`./run && echo "$ROWS rows" && ${QUIT}`, './run && echo "$ROWS rows"'],
    [`./run && { awk -f sum.awk out && ${QUIT}; }`, "./run && { awk -f sum.awk out; }"],
    [`if ./run; then ${QUIT}; else exit 1; fi`, "if ./run; then true; else exit 1; fi"],
    [`set -x\nset -e\n./run | tee log\n${QUIT} -o /dev/null || exit 1\n`, "set -x\nset -e\n./run | tee log\n"],
    [`./run && timeout 5 ${QUIT} -H Content-Type:text/plain`, "./run"],
    ["./run && wget -qO- --post-data '' http://127.0.0.1:9091/quitquitquit", "./run"],
    [`./run; rc=$?\nfor i in 1 2 3; do ${QUIT} && break; sleep 1; done\nexit $rc`, "./run; rc=$?\nexit $rc"],
    [`end() { ${QUIT}; }; ./run; rc=$?; end; exit $rc`, "end() { true; }; ./run; rc=$?; end; exit $rc"],
    [
      `trap '${QUIT}; curl -XPOST localhost:15020/quitquitquit' EXIT; ./run`,
      "trap 'curl -XPOST localhost:15020/quitquitquit' EXIT; ./run",
    ],
    [`./run || { ${QUIT}; exit 1; }\n${QUIT}`, "./run || { exit 1; }\ntrue"],
    [`./run; rc=$?\nuntil ${QUIT}; do sleep 1; done\nexit $rc`, "./run; rc=$?\nexit $rc"],
    [`end() {\n  ./report\n  ${QUIT}\n}\ntrap end EXIT\n./run`, "end() {\n  ./report\n  true\n}\ntrap end EXIT\n./run"],
  ])("loses its quit call: %s", (before, after) => {
    const { spec } = fixed([script("work", before), QUITTING]);
    expect([spec.containers[0].command[2], spec.initContainers?.[0].args]).toEqual([after, ["a:b:c"]]);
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

test("a private server is unwrapped on a person's word, and not for its name", () => {
  const containers = [TOUCH, { ...wrapper(`./tunnel &\n${WATCH}`), name: "proxy-sidecar" }];
  const unnamed = fixed(containers, { volumes });
  expect([unnamed.object, unnamed.cautions]).toEqual([unnamed.source, expect.stringContaining("annotate the Pod")]);

  const annotations = { "native-sidecars/helpers": "proxy-sidecar" };
  const config = { helpers: [{ name: "proxy-sidecar" }] };
  for (const { spec } of [fixed(containers, { volumes, annotations }), withoutWorkarounds(unnamed.source, { config })])
    expect(spec.initContainers).toEqual([native(script("proxy-sidecar", "exec ./tunnel\n"))]);
});

describe("a workaround stays whole, with a reason and a remedy", () => {
  function expectToStay(reason, containers, options) {
    const { source, object, cautions } = fixed(containers, { volumes, ...options });
    expect([object, cautions]).toEqual([source, expect.stringContaining(reason)]);
    expect(cautions).toMatch(/ stays, because .+\. [A-Z].+\.$/);
    expect(JSON.stringify(validate(source).findings)).not.toContain("--remove-workarounds");
  }

  test.each([
    ["may exit 0 without", `if ./run; then ${QUIT}; fi`],
    ["may exit 0 without", `./run && ${QUIT}; echo finished`],
    ["may exit 0 without", `./run && ${QUIT} || true`],
    ["may exit 0 without", `./run || ${QUIT}`],
    ["may exit 0 without", `./run || exit 0; ${QUIT}`],
    ["may exit 0 without", `./run; case $? in 0) ${QUIT};; esac`],
    ["may exit 0 without", `./run; if [ -z "$DEBUG" ]; then ${QUIT}; fi`],
    ["may exit 0 without", `set -e; trap 'exit 0' EXIT; ./run; ${QUIT}`],
    ["may exit 0 without", `trap '[ $? = 0 ] && ${QUIT}; exit 0' EXIT; ./run`],
    ["may exit 0 without", `trap '${QUIT}' TERM; ./run`],
    ["may exit 0 without", `trap '${QUIT}' EXIT; exec ./run`],
    ["may exit 0 without", `end() { ${QUIT}; }; ./run`],
    ["may exit 0 without", `. ./run.sh; ${QUIT}`],
    ["more than one way", `if ./run; then ${QUIT}; else ${QUIT} -d failed; fi`],
    ["goes on after", `./run; ${QUIT}; ./upload`],
    ["goes on after", `./run || { ${QUIT}; ./upload; exit 1; }; ${QUIT}`],
    ["goes on after", `./run; ${QUIT}; until [ -f /out/flushed ]; do sleep 1; done`],
    ["goes on after", `./run; ${QUIT}; [[ -s /out/dump ]]`],
    ["goes on after", `./follow & ./run; ${QUIT}; wait`],
    ["goes on after", `end() { ${QUIT}; }; ./run; end; ./upload`],
    ["goes on after", `trap '${QUIT}; ./upload' EXIT; ./run`],
    ["runs after the stop", `trap ./upload EXIT; ./run; ${QUIT}`],
    ["runs after the stop", `send() { ./upload; }; trap send EXIT; ./run; ${QUIT}`],
    ["runs after the stop", `end() { ./upload; ${QUIT}; }; trap end EXIT; ./run; ${QUIT}`],
    ["while the script may go on", `trap '${QUIT}' ERR; ./first; ./second; ${QUIT}`],
    ["replaces another", `trap 'exit 0' EXIT; trap '${QUIT}' EXIT; ./run`],
    ["time limit", `(sleep 3600; ${QUIT}) & ./run; ${QUIT}`],
    ["part of a loop", `for x in a b; do ./run $x; ${QUIT}; done`],
    ["part of a loop", `./run; for x in $TARGETS; do ${QUIT}; done`],
    ["a subshell", `(trap '${QUIT}' EXIT; ./run); ./upload`],
    ["a nested call", `quit() { ${QUIT}; }; end() { quit; }; ./run; end`],
    ["no plain command", "./run; python -c 'post(\"http://localhost:9091/quitquitquit\")'"],
    ["no plain command", "./run; curl -XPOST other:9091/quitquitquit"],
    ["no plain command", "./run; curl localhost:9091/recordings/7/stop"],
    ["no plain command", `./run; ${QUIT} -o report.json`],
    ["no plain command", `./run; ${QUIT} -d "$?"`],
    ["no plain command", `./run; ${QUIT} <<END\nbye\nEND\n`],
    ["no plain command", `${"./step\n".repeat(5000)}${QUIT}`],
    ["more than 32 lines", `./run\n${`${QUIT}\n`.repeat(33)}`],
    ["another use for port 9091", `./run "localhost:9091/quitquitquit"; ${QUIT}`],
  ])("%s (%#)", (reason, text) => expectToStay(reason, [script("work", text), QUITTING]));

  test.each([
    ["can fail the Pod", `${WRAPPER}; exit $(cat /signal/done)`],
    ["can fail the Pod", `${SERVER} & until [ -f /signal/done ]; do kill -0 $! || exit 1; sleep 1; done`],
    ["does more", `${WRAPPER}; s=$(cat /signal/done); [ "$s" = ok ]`],
    ["tests more", `${WRAPPER}; if [ -f /signal/failed ]; then exit 1; fi`],
    ["tests more", `${SERVER} & until [ -s /signal/done ]; do sleep 1; done`],
    ["tests more", `${SERVER} & until [ -f /signal/done ] || [ $((i+=1)) = 99 ]; do sleep 1; done`],
    ["tests more", `${SERVER} & until [ -f /signal/done ] || [ $(date +%H) = 06 ]; do sleep 1; done`],
    ["tests more", `${SERVER} & until [[ -f /signal/done || $SECONDS -gt 60 ]]; do sleep 1; done`],
    ["pauses", `${SERVER} & P=$!; (sleep 3600; kill $P) & ${UNTIL_DONE}`],
    ["pauses", `fluent-bit -i tail & ${UNTIL_DONE}; sleep 20; kill $!`],
    ["before the marker", `${SERVER} & until [ -f /signal/done ]; do sleep 3600; break; done`],
    ["before the marker", `${SERVER} & while [ -f /signal/done ]; do sleep 1; done`],
    ["before the marker", `timeout 3600 ./tunnel & ${UNTIL_DONE}; kill $!`],
    ["one plain command", `${UNTIL_DONE}; ${SERVER} & sleep 1; kill $!`],
    ["that it is ready", `${SERVER} &\nsleep 1; touch /signal/up\n${WATCH}`],
    ["does more", `${SERVER} & ${UNTIL_DONE}; kill -USR1 $!; wait`],
    ["does more", `${WRAPPER}; pkill report`],
    ["nothing else shows", `./upload &\n${WATCH}`],
    ["would miss", `${SERVER} -credential_file=/signal/key.json &\n${WATCH}`],
  ])("%s: %s", (reason, text) => expectToStay(reason, [TOUCH, wrapper(text)]));

  const ends = (stop) => script("work", `./run; rc=$?; ${stop}; exit $rc`);
  const hook = { preStop: { httpGet: { path: "/quitquitquit", port: 9091 } } };
  const claim = { volumes: [{ name: "shared", persistentVolumeClaim: { claimName: "a" } }] };
  test.each([
    ["may wait for the stop", [ends(QUIT), PRIVATE, QUITTING]],
    ["may wait for the stop", [TOUCH, signalling(script("upload", `${UNTIL_DONE}; ./upload`)), wrapper()]],
    [
      "may wait for the stop",
      [WORK, script("killer", `while pgrep run; do sleep 1; done; ${PKILL}`), PROXY],
      SHARED_PROCESSES,
    ],
    ["no plain command", [WORK, QUITTING]],
    ["no plain command", [signalling(WORK), wrapper()]],
    ["no plain command", [WORK, PROXY], SHARED_PROCESSES],
    ["no plain command", [ends(QUIT), QUITTING, REDIS], SHARED_PROCESSES],
    ["no plain command", [ends("pkill -9 cloud-sql-proxy"), PROXY], SHARED_PROCESSES],
    ["no plain command", [ends("pkill -USR1 cloud-sql-proxy"), PROXY], SHARED_PROCESSES],
    ["no plain command", [ends("redis-cli -h other shutdown"), REDIS]],
    ["no plain command", [ends("redis-cli publish orders shutdown"), REDIS]],
    ["no plain command", [ends("redis-cli shutdown save"), REDIS]],
    ["may exit 0 without", [{ ...WORK, command: ["./ignore-errors", "sh", "-c", `./run && ${QUIT}`] }, QUITTING]],
    [
      "may exit 0 without",
      [script("work", "./run; p=$(pgrep cloud-sql); if [ $OK ]; then kill $p; fi"), PROXY],
      SHARED_PROCESSES,
    ],
    ["even without", [ends(QUIT), { ...QUITTING, lifecycle: hook }]],
    ["even without", [script("work", `py-spy record ./run; ${PKILL}`), PROXY], SHARED_PROCESSES],
    ["removes the marker", [TOUCH, wrapper(`${WRAPPER}; rm /signal/done`)], claim],
    ["time limit", [WORK, script("cache", "timeout 60 redis-server")]],
  ])("%s (%#)", (...row) => expectToStay(...row));
});

test("the remedy names the flag where it takes the workaround out", () => {
  const [{ remedy }] = validate(job([script("work", `./run && ${QUIT}`), QUITTING])).findings;
  expect(remedy).toContain("fix --remove-workarounds");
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
