import { describe, expect, test } from "vitest";
import { analyze } from "../../src/detect/analyze.ts";
import { helperEntryFor } from "../../src/detect/remember.ts";
import { withNamespaceConfig } from "../../src/detect/scope/config.ts";
import { isWaitedFor } from "../../src/detect/safety/wait-for.ts";
import { validate } from "../../src/index.ts";
import { job, pod, PRIVATE, PROXY, sharing, WORK, workloadOf } from "../support/workloads.js";
import { verdicts } from "./support.js";

const AGENT = { ...PRIVATE, args: ["serve", "--port=7000"] };
const volumes = [{ name: "shared", emptyDir: {} }];

function remembered(object) {
  const analysis = analyze(workloadOf(object));
  return helperEntryFor(analysis.containers.at(-1), analysis);
}

describe("a remembered helper", () => {
  const config = { helpers: [remembered(job([WORK, AGENT]))] };

  test.each([
    ["always", { ...AGENT, name: "renamed", image: "registry.example.com/team/extra:2" }],
    ["never", { ...AGENT, args: ["rotate-keys", "--once"] }],
    ["never", { ...AGENT, args: [...AGENT.args, "--once"] }],
    ["never", { ...AGENT, command: ["/tool"] }],
    ["never", PRIVATE],
  ])("is moved %s: %j", (move, container) => {
    expect(verdicts(job([WORK, container]), { config })[container.name].move).toBe(move);
  });

  test("makes no init step with its command an error", () => {
    expect(validate(job([WORK], { initContainers: [AGENT] }), { config }).valid).toBe(true);
  });

  test("keeps its name where only a variable tells it from the work", () => {
    const object = job([{ ...PRIVATE, name: "work" }, PRIVATE]);
    const found = verdicts(object, { config: { helpers: [remembered(object)] } });
    expect([found.work.move, found.extra.move]).toEqual(["never", "always"]);
  });

  test("holds no password, and still matches", () => {
    const args = ["--password", "hunter2", "--url=pg://me:hunter2@db/x", "API_TOKEN=hunter2"];
    const object = job([WORK, { ...PRIVATE, args }]);
    expect(JSON.stringify(remembered(object))).not.toContain("hunter2");
    expect(verdicts(object, { config: { helpers: [remembered(object)] } }).extra.move).toBe("always");
  });

  test.each([
    [["--dsn=app:hunter2@tcp(db)/shop"], ["--dsn=app:*@tcp(db)/shop"]],
    [["https://ghp_0123456789abcdef@example.com/a.git"], ["https://*@example.com/a.git"]],
    [
      ["-u", "app:hunter2"],
      ["-u", "app:*"],
    ],
    [
      ["-phunter2", "-a", "hunter2"],
      ["-p*", "-a", "*"],
    ],
    [
      ["-c", "tunnel -p hunter2 db"],
      ["-c", "tunnel -p * db"],
    ],
    [["--post=https://example.com/hooks/Xk29fjQ81mZp0aLw7Rt3/b"], ["--post=https://example.com/hooks/*"]],
  ])("holds no secret that only its form gives away, and then has the name too: %j", (args, masked) => {
    const object = job([WORK, { ...PRIVATE, args }]);
    expect(remembered(object)).toMatchObject({ args: masked, name: "extra" });
    expect(verdicts(object, { config: { helpers: [remembered(object)] } }).extra.move).toBe("always");
  });

  test("keeps ports, addresses and paths", () => {
    const args = ["-p", "7000", "-p7000", "-port=7000", "-plain", "-a", "0.0.0.0:80", "-p", "/run/a", "shop:eu-1:db"];
    expect(remembered(job([WORK, { ...PRIVATE, args }]))).toEqual({ image: expect.any(String), command: [], args });
  });

  test("is only finished if it cannot start first", () => {
    const object = job([sharing(WORK), sharing({ ...PRIVATE, args: ["--config", "/shared/a"] })], { volumes });
    const { extra } = verdicts(object, { config: { helpers: [remembered(object)] } });
    expect(extra).toMatchObject({ move: "never", finish: "after-delay" });
  });

  test("may be the server of a bare Pod", () => {
    const object = pod([WORK, { name: "cache", image: "redis:7" }]);
    expect(verdicts(object, { config: { helpers: [remembered(object)] } }).cache.move).toBe("always");
  });
});

describe("a namespace's config", () => {
  const helpers = [{ name: "extra" }];
  const work = [{ image: "registry.example.com/team/extra" }];
  const moves = (cluster, own, options) =>
    Object.values(verdicts(job([WORK, PRIVATE, PROXY], options), { config: withNamespaceConfig(cluster, own) }))
      .filter(({ finish }) => finish !== "never")
      .map(({ name }) => name);

  test("adds to the cluster's, and work wins at either level", () => {
    expect(moves({}, { helpers })).toEqual(["extra", "db"]);
    expect(moves({ helpers }, {})).toEqual(["extra", "db"]);
    expect(moves({ helpers }, { work })).toEqual(["db"]);
    expect(moves({ work }, { helpers })).toEqual(["db"]);
  });

  test("leaves only annotations while it is broken", () => {
    expect(moves({ helpers }, "broken")).toEqual([]);
    expect(moves({ helpers }, "broken", { annotations: { "native-sidecars/helpers": "db" } })).toEqual(["db"]);
  });
});

test.each([
  [false, {}, {}],
  [true, { "native-sidecars/wait-for": "db" }, {}],
  [true, { "native-sidecars/wait-for": "*" }, { helpers: [{ name: "db", waitFor: false }] }],
  [true, {}, { waitFor: true }],
  [true, {}, { helpers: [{ name: "db", waitFor: true }] }],
  [false, {}, { waitFor: true, helpers: [{ name: "db", waitFor: false }] }],
])("waiting is %s with %j and %j", (expected, annotations, config) => {
  const analysis = analyze(workloadOf(job([WORK, PROXY], { annotations })), { config });
  expect(isWaitedFor(analysis.containers[1], analysis)).toBe(expected);
});

describe("a controller's policy", () => {
  const airflow = { kubernetes_executor: "True" };

  test("protects Airflow's first container only where none is called base", () => {
    const move = (name) => verdicts(pod([PROXY, { ...WORK, name }], { labels: airflow })).db.move;
    expect([move("base"), move("task")]).toEqual(["always", "never"]);
  });

  test.each([airflow, { "tekton.dev/taskRun": "run" }])(
    "gives a warning where it overrides an annotation: %j",
    (labels) => {
      const { findings } = validate(pod([PROXY, WORK], { labels, annotations: { "native-sidecars/helpers": "db" } }));
      expect(findings).toMatchObject([{ rule: "invalid-annotation", severity: "warning" }]);
      expect(validate(pod([PROXY, WORK], { labels })).findings).toEqual([]);
    },
  );
});
