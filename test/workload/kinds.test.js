// The Pod templates in custom kinds.
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { valueAt } from "../../src/base/json.ts";
import { checkDocuments } from "../../src/commands/files/check.ts";
import { analyze, convert, validate } from "../../src/index.ts";
import { documentsIn } from "../../src/manifests/documents.ts";
import { fixText } from "../../src/manifests/fix.ts";
import { KINDS } from "../../src/workload/kinds.ts";
import { call } from "../support/admission.js";
import { job, native, pod, PRIVATE, PROXY, script, sharing, WORK } from "../support/objects.js";

const templateOf = (containers, options) => job(containers, options).spec.template;
const custom = (group, kind, spec) => ({ apiVersion: `${group}/v1`, kind, metadata: { name: "task" }, spec });
const volcano = (...rest) =>
  custom("batch.volcano.sh", "Job", { tasks: [{ name: "a", template: templateOf(...rest) }] });
const replicas = (kind, prefix, specs) => custom("kubeflow.org", kind, { [`${prefix}ReplicaSpecs`]: specs });
const spark = (driver, more) =>
  custom("sparkoperator.k8s.io", "SparkApplication", { image: "spark:3", driver, ...more });
const found = (object, options) => validate(object, options).findings.map((one) => `${one.rule} ${one.container}`);
const sourceOf = (object) => ({ file: "a.yaml", text: stringify(object, { aliasDuplicateObjects: false }) });
const fixed = (object, options = {}) =>
  fixText(sourceOf(object), options, (problem) => expect.unreachable(problem.message));

/** An object of a row's kind, whose one template has these containers. */
function objectOf({ groups: [group], kind, at, holds }, containers) {
  const inner = { job: job(containers).spec, spark: { sidecars: containers.slice(1) } }[holds];
  const wrap = (value, step) => (step === "[]" ? [value] : { [step === "*" ? "driver" : step]: value });
  return custom(group, kind, at.split(".").reduceRight(wrap, inner ?? templateOf(containers)).spec);
}

describe.each(KINDS.filter(({ operator }) => operator))("$groups.0/$kind", (row) => {
  const object = objectOf(row, [WORK, PROXY]);

  test("has its helper reported where it is written, unless its Pods are converted", () => {
    const [finding, ...others] = validate(object).findings;
    expect([finding, others]).toMatchObject([{ rule: "blocking-helper", severity: "error" }, []]);
    expect(valueAt(object, finding.path)).toBe(PROXY);
    expect(found(object, { mode: "convert" })).toEqual([]);
  });

  test("is edited, and names fix, only if every release of its CRD keeps the policy", () => {
    const isSafe = row.operator.keepsSidecarsFrom === undefined;
    expect(convert(object).moved).toEqual(isSafe ? ["db"] : []);
    expect(fixed(object).text.includes("restartPolicy: Always")).toBe(isSafe);
    expect(validate(object).findings[0].remedy.includes("native-sidecars fix")).toBe(isSafe);
  });

  test("gets the verdict of its Pods, and is no business of the webhook", () => {
    const made = pod([{ ...WORK, name: "spark-kubernetes-driver" }, PROXY], { labels: row.operator.podLabels });
    expect(call("mutate", "convert", made).moved).toEqual(["db"]);
    for (const kind of [undefined, { group: row.groups[0], kind: row.kind }])
      for (const route of ["mutate", "validate"])
        expect(call(route, "enforce", object, { kind }).result).toBe("ignored");
  });
});

test("a sidecar in the template shows that the CRD keeps the policy, and an annotation does not", () => {
  expect(convert(volcano([WORK, PROXY], { initContainers: [native(PRIVATE)] })).moved).toEqual(["db"]);
  expect(convert(volcano([WORK, PROXY], { annotations: { "native-sidecars/helpers": "db" } })).moved).toEqual([]);
  expect(convert(volcano([WORK, native(PROXY)])).moved).toEqual([]);
});

test("a helper stays where Volcano gives it the Job's volumes, until its Pod has them", () => {
  const object = volcano([WORK, PROXY], { initContainers: [native(PRIVATE)] });
  object.spec.volumes = [{ mountPath: "/data", volumeClaimName: "data" }];
  expect(convert(object).moved).toEqual([]);
  expect(validate(object).findings[0].message).toContain("spec.volumes are mounted in regular containers only");
  expect(found(object, { mode: "convert-pods" })).toEqual([]);
});

test("converting twice equals converting once, where a lost policy is repaired", () => {
  const { object, moved } = convert(volcano([WORK, PROXY], { initContainers: [{ name: "cache", image: "redis:7" }] }));
  expect(moved.toSorted()).toEqual(["cache", "db"]);
  expect(convert(object).moved).toEqual([]);
});

test("a workaround stays where its helper could not be moved", () => {
  const containers = [
    script("work", "./run; curl -X POST localhost:9091/quitquitquit"),
    { ...PROXY, args: ["--quitquitquit", ...PROXY.args] },
  ];
  expect(validate(job(containers)).findings[0].remedy).toContain("--remove-workarounds");
  const driver = { template: templateOf(containers) };
  for (const object of [volcano(containers), spark(driver)]) {
    expect(validate(object).findings).toMatchObject([{ remedy: expect.not.stringContaining("--remove-workarounds") }]);
    expect(fixed(object, { removeWorkarounds: true }).text).toBe(sourceOf(object).text);
  }
});

test("the controller's policy holds, and the config may replace it", () => {
  const template = templateOf([{ ...PROXY, name: "pytorch" }, WORK]);
  expect(found(replicas("PyTorchJob", "pytorch", { Master: { template } }))).toEqual([]);
  const skip = (marker) => ({ config: { controllers: [{ policy: "skip", ...marker }] } });
  expect(found(volcano([WORK, PROXY]), skip({ name: "Volcano", labels: ["volcano.sh/job-name"] }))).toEqual([]);
  expect(found(volcano([WORK, PROXY]), skip({ name: "Ours", owners: ["batch.volcano.sh/Job"] }))).toEqual([]);
});

test("Pods that are not meant to complete are checked for a lost policy only", () => {
  const template = templateOf([WORK, PROXY], { restartPolicy: undefined });
  expect(found(volcano([WORK, PROXY], { restartPolicy: undefined }))).toEqual([]);
  expect(found(replicas("TFJob", "tf", { Worker: { template, restartPolicy: "Always" }, PS: { template } }))).toEqual(
    [],
  );
  expect(found(replicas("MPIJob", "mpi", { Launcher: { template }, Worker: { template } }))).toEqual([
    "blocking-helper db",
  ]);
  const executor = { sidecars: [PROXY], initContainers: [{ ...PROXY, name: "lost" }] };
  expect(found(spark({}, { executor }))).toEqual(["lost-restart-policy lost"]);
});

test("Volcano stops the other tasks once a task that completes the Job has ended", () => {
  const task = (name, policies) => ({ name, policies, template: templateOf([WORK, { ...PROXY, name }]) });
  const foundWith = (policy) =>
    found(custom("batch.volcano.sh", "Job", { tasks: [task("master", [policy]), task("worker")] }));
  expect(foundWith({ event: "TaskCompleted", action: "CompleteJob" })).toEqual(["blocking-helper master"]);
  expect(foundWith({ events: ["TaskCompleted"], action: "CompleteJob" })).toEqual(["blocking-helper master"]);
  expect(foundWith({ event: "PodEvicted", action: "CompleteJob" })).toHaveLength(2);
  expect(foundWith({ event: "TaskCompleted", action: "RestartJob" })).toHaveLength(2);
});

describe("a Spark driver", () => {
  const template = templateOf([{ name: "spark-kubernetes-driver" }, { ...PROXY, name: "first" }], {
    initContainers: [native(PRIVATE)],
  });
  const object = spark({ template, sidecars: [PROXY], initContainers: [{ ...PROXY, name: "lost" }] });

  test("is one Pod, with each container at its own place", () => {
    const containers = analyze(object);
    expect(containers.map(({ name }) => name)).toEqual(["extra", "lost", "spark-kubernetes-driver", "first", "db"]);
    for (const { name, path } of containers) expect(valueAt(object, path).name).toBe(name);
    const source = sourceOf(object);
    const [checked] = checkDocuments(source.file, documentsIn(source, expect.unreachable), {});
    const lines = source.text.split("\n");
    expect(checked.findings).toHaveLength(3);
    for (const { name, container = name, line } of [...checked.containers, ...checked.findings])
      expect(lines[line - 1]).toContain(`name: ${container}`);
  });

  test("is never edited", () => {
    expect(convert(object).object).toBe(object);
    expect(fixed(object, { wait: true }).text).toBe(sourceOf(object).text);
  });

  test("takes annotations and volumes from its own fields", () => {
    const annotations = { "native-sidecars/helpers": "extra", "vault.hashicorp.com/agent-inject": "true" };
    expect(found(spark({ annotations, sidecars: [PRIVATE] }))).toEqual([
      "blocking-helper extra",
      "injected-helper vault-agent",
    ]);
    const sidecars = [sharing(script("idle", "sleep infinity"))];
    const holding = spark(sharing({ sidecars }), { volumes: [{ name: "shared", emptyDir: {} }] });
    expect(validate(holding).findings[0].message).toContain("so that results can be fetched");
  });

  test("names a field of the wrong type", () => {
    expect(() => analyze(spark({ sidecars: [{}] }))).toThrow("spec.driver.sidecars[0].name must be a string");
    expect(() => analyze(spark("yes"))).toThrow("spec.driver must be an object");
  });
});

test.each([
  [custom("kubeflow.org", "PyTorchJob", { pytorchReplicaSpecs: { cleanPodPolicy: "None" } }), "warning"],
  [custom("jobset.x-k8s.io", "JobSet", { replicatedJobs: [{ template: "${JOB}" }] }), "error"],
])("a wrong type in a file's $kind is told: %#", (object, severity) => {
  const problems = [];
  const read = [...documentsIn({ file: "a.yaml", text: stringify(object) }, (problem) => problems.push(problem))];
  expect([read.flatMap(({ manifests }) => manifests), problems]).toMatchObject([[], [{ severity }]]);
});
