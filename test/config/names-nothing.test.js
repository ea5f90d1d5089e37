// A `helpers` entry that is only `*`.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { ignoredEntriesIn } from "../../src/detect/scope/config.ts";
import { analyze, decideFinish } from "../../src/index.ts";
import { configMap, installation, namespace } from "../commands/objects.js";
import { command, fileWith, mockApi } from "../support/mock-api.js";
import { job, PRIVATE, script, WORK } from "../support/objects.js";
import { hungPod } from "../watcher/support.js";

const SLOW_WORK = { ...PRIVATE, args: ["upload"] };
const CONTAINERS = [script("first", "echo done"), SLOW_WORK, WORK];
const verdicts = (config) => analyze(job(CONTAINERS), { config }).map(({ verdict }) => verdict);

test.each([
  { image: "*" },
  { name: "*" },
  { image: "*/*" },
  { image: "**", name: "*", role: "proxy", move: false },
  { image: "*", args: ["*"] },
  { name: "*", command: [], args: [] },
])("%j moves and stops nothing, and is reported", (entry) => {
  const config = { helpers: [entry] };
  expect(verdicts(config)).toEqual(verdicts({}));
  expect(decideFinish(hungPod("a", { containers: CONTAINERS }), { config, now: new Date() }).action).toBe("leave");
  expect(ignoredEntriesIn(config)).toMatch(/^helpers\[0\] is ignored/);
});

test.each([{ image: "*", name: "extra" }, { image: "*/extra" }, { name: "*", args: ["upload"] }])(
  "%j still names its container, also behind an ignored entry",
  (entry) => {
    expect(verdicts({ helpers: [{ image: "*" }, entry] })).toEqual(["work", "helper", "work"]);
    expect(ignoredEntriesIn({ helpers: [entry] })).toBeUndefined();
  },
);

test("under work it still matches everything, and is not reported", () => {
  const config = { helpers: [{ name: "extra" }], work: [{ image: "*" }] };
  expect([verdicts(config), ignoredEntriesIn(config)]).toEqual([["work", "work", "work"], undefined]);
});

test("many such entries are one short message", () => {
  expect(ignoredEntriesIn({ helpers: Array(900).fill({ name: "*" }) })).toContain(
    "helpers[4] and 895 more are ignored",
  );
});

describe("is reported by", () => {
  const TEXT = 'helpers: [{name: a}, {image: "*"}]';
  const IGNORED = "helpers[1] is ignored";

  test.for(["check", "fix"])("%s, which still succeeds", async (name) => {
    const config = fileWith(TEXT);
    const { code, stderr } = await command([name, fileWith(job(CONTAINERS)), "--config", config]);
    expect(stderr).toContain(`${config}: warning: ${IGNORED}`);
    expect(code).toBe(0);
  });

  test.for(["scan", "doctor"])("%s, for the installed config and for a namespace's", async (name) => {
    const intercept = ({ method, path }) => {
      if (path.startsWith("/version")) return { body: { gitVersion: "v1.33.1" } };
      return method === "GET" && path !== "/api/v1/nodes" ? undefined : { code: 403, body: { message: "forbidden" } };
    };
    const mock = await mockApi([namespace("shop", "off"), ...installation(TEXT), configMap("shop", TEXT)], {
      intercept,
    });
    const { stdout } = await mock.run(name);
    expect(stdout).toContain(`config, ${IGNORED}`);
    expect(stdout).toContain(`"shop": ConfigMap native-sidecars, config.yaml: ${IGNORED}`);
  });

  test("the log of the webhook and the watcher, which start alike", async () => {
    const { kubeconfig } = await mockApi([]);
    const flags = ["--host=127.0.0.1", "--health-port=0", `--config=${fileWith(TEXT)}`, `--kubeconfig=${kubeconfig}`];
    const child = spawn(process.execPath, [`${import.meta.dirname}/../../dist/cli/main.js`, "watch", ...flags]);
    onTestFinished(() => void child.kill("SIGKILL"));
    const { value } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
    expect(JSON.parse(value)).toMatchObject({ level: "warn", reason: expect.stringContaining(IGNORED) });
  });
});
