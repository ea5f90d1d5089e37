// What a built tree offers, seen only from outside. Each function returns one part of it as a list of facts.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse, parseAllDocuments } from "yaml";
import { mockApi } from "../../support/mock-api.js";
import { configurations, cronJobOf, namespace, run as recordedRun } from "../../commands/objects.js";
import { minutesInto, replay } from "../../outcome/replay.js";
import { client } from "../../server/support/https.js";
import { reviewOf } from "../../support/admission.js";
import { job, jobPod, PRIVATE, PROXY, WORK } from "../../support/objects.js";
import { RELEASES } from "./build.js";
import { finishReports, watcher } from "./finishing.js";
import { commandsOf, HEAD, json, run, serve } from "./programs.js";
import { leavesOf, metricsIn, shapeOf, sorted } from "./shape.js";
import { convertedCronJobs } from "./stored.js";

const CASES = join(HEAD, "test/cases");
const MODES = ["convert", "convert-pods", "enforce", "warn", "off"];
const ROUTES = ["/prepare", ...MODES.flatMap((mode) => [`/mutate/${mode}`, `/validate/${mode}`])];

const read = (...path) => readFileSync(join(...path), "utf8");
const recordings = () => readdirSync(join(HEAD, "test/outcome/recordings")).map((file) => file.replace(".jsonl", ""));

async function library(root) {
  const exported = await import(pathToFileURL(join(root, "dist/index.js")).href);
  const { admit, analyze, convert, decideFinish, jobOutcome, podOutcome, validate } = exported;
  const objects = readdirSync(CASES).flatMap((file) => parseAllDocuments(read(CASES, file)).map((one) => one.toJS()));
  const moments = recordings().flatMap(replay);
  const decisions = ["prepare", "mutate", "validate"].flatMap((route) =>
    ["convert", "warn"].flatMap((mode) => objects.map((object) => admit(route, mode, reviewOf(object)))),
  );
  const declared = read(root, "dist/index.d.ts").match(/(?<=^export (type )?\{)[^}]+/gm);
  return [
    ...declared.flatMap((list) => list.split(",")).map((name) => `declares ${name.trim().split(" ").at(-1)}`),
    ...Object.entries(exported).map(([name, value]) => `exports ${name}: ${typeof value}`),
    ...shapeOf("admit", decisions),
    ...shapeOf(
      "analyze",
      objects.map((object) => analyze(object)),
    ),
    // Inside `object` is the caller's own shape.
    ...shapeOf(
      "convert",
      objects.map((object) => convert(object)),
    ).filter((fact) => !fact.includes(".object.")),
    ...shapeOf(
      "validate",
      objects.map((object) => validate(object)),
    ),
    ...shapeOf(
      "podOutcome",
      moments.flatMap(({ pods }) => pods.map((pod) => podOutcome(pod))),
    ),
    ...shapeOf(
      "jobOutcome",
      moments.filter(({ job }) => job).map(({ job, pods }) => jobOutcome(job, pods)),
    ),
    ...shapeOf(
      "decideFinish",
      moments
        .filter(({ job }) => job)
        .flatMap((moment) =>
          [0, 60].flatMap((minutes) =>
            moment.pods.map((pod) => decideFinish?.(pod, { now: minutesInto(moment, minutes) })),
          ),
        ),
      // `hang` is not in the declared type of the result.
    ).filter((fact) => !fact.startsWith("decideFinish.hang")),
  ];
}

/** From each command's help: its flags, whether they take a value, and their choices and plain defaults. */
async function flags(root) {
  const ofCommand = async (command) => {
    const { stdout } = await run(root, [command, "--help"]);
    return [...stdout.replace(/\n {8,}/g, " ").matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)( <)?(.*)/gm)].flatMap(
      ([, short, long, value, text]) => [
        `${command} ${long}${value ? " VALUE" : ""}`,
        ...(short ? [`${command} ${short} is ${long}`] : []),
        ...(/choices: (".*?")(?:\)|, default)/.exec(text)?.[1].split(", ") ?? []).map(
          (one) => `${command} ${long} ${one}`,
        ),
        ...(/default: ("[^"]*"|\d\w*)\)/.exec(text)?.slice(1) ?? []).map(
          (one) => `${command} ${long} defaults to ${one}`,
        ),
      ],
    );
  };
  return (await Promise.all((await commandsOf(root)).map(ofCommand))).flat();
}

const fileReports = async (root) => [
  ...shapeOf("check", [await json(root, ["check", CASES, "--mode=convert"]), await json(root, ["check", CASES, "-v"])]),
  ...shapeOf("sarif", [await json(root, ["check", CASES], "sarif")]),
];

async function clusterReports(root) {
  const owner = cronJobOf("blocking-helper", "backup");
  const requests = { cpu: "250m", memory: "256Mi" };
  const objects = [
    namespace("shop", "warn"),
    owner,
    ...recordedRun("blocking-helper", { name: "backup-1", owner, minutes: 60, requests }),
    ...["lost-policy", "unknown-helper", "work-fails"].flatMap((name) => recordedRun(name, { minutes: 60, requests })),
    ...convertedCronJobs(RELEASES[0]).map(({ converted }) => converted),
    ...configurations(),
  ];
  const intercept = ({ method, path, body }) => {
    if (path.startsWith("/version")) return { body: { gitVersion: "v1.33.1" } };
    return method === "GET" ? undefined : { body };
  };
  const { kubeconfig } = await mockApi(objects, { intercept });
  const commands = [["scan"], ["why", "cronjob/backup"], ["why", "job/work-fails"], ["doctor"], ["revert"]];
  const shapes = commands.map(async (args) =>
    shapeOf(args[0], [await json(root, [...args, "--kubeconfig", kubeconfig])]),
  );
  return (await Promise.all(shapes)).flat();
}

async function server(root) {
  const { port, healthPort, certificates } = await serve(root);
  const { post } = client(port, read(certificates, "tls.crt"));
  const get = (path) => fetch(`http://127.0.0.1:${healthPort}${path}`);
  const facts = [];
  for (const route of ROUTES) {
    for (const make of [job, jobPod]) {
      const { status, body } = await post(route, reviewOf(make([WORK, PROXY])));
      facts.push(
        `POST ${route} ${make.name}: ${status}, allowed ${body.response.allowed}`,
        ...shapeOf("answer", [body]),
      );
    }
  }
  const refused = await post("/mutate/convert", {});
  facts.push(`POST with no review: ${refused.status}`, ...shapeOf("refusal", [refused.body]));
  for (const path of ["/healthz", "/readyz", "/metrics"]) facts.push(`GET ${path}: ${(await get(path)).status}`);

  return [...facts, ...metricsIn(await (await get("/metrics")).text())];
}

/** A key that refers to a definition has that definition's type. */
function withReferredTypes(text) {
  const { definitions = {} } = JSON.parse(text);
  return JSON.parse(text, (_, value) => {
    const type = definitions[value?.$ref?.split("/").at(-1)]?.type;
    return type ? { ...value, type } : value;
  });
}

/** The keys, types and choices that a schema lets a user write. */
const allowedBy = (schema, name) =>
  leavesOf(withReferredTypes(schema), name)
    .filter((fact) => /\.(type|enum)(\[\])? = /.test(fact))
    .map((fact) => fact.replaceAll(".properties.", ".").replace(".type[] =", ".type ="));

const chart = (root) => [
  ...allowedBy(read(root, "manifests/chart/values.schema.json"), "values"),
  // What a replica asks for follows the measurements.
  ...leavesOf({ ...parse(read(root, "manifests/chart/values.yaml")), resources: {} }, "default"),
];

const config = (root) => allowedBy(read(root, "config.schema.json"), "config");

/** What people apply by its path, or select by its name or label. */
function manifests(root) {
  const files = readdirSync(join(root, "manifests"), { recursive: true }).filter((file) =>
    /^(?!chart).*\.yaml$/.test(file),
  );
  const objects = files.flatMap((file) => parseAllDocuments(read(root, "manifests", file)).map((one) => one.toJS()));
  const webhooks = objects.flatMap((object) => object?.webhooks ?? []);
  return [
    ...files.map((file) => `file ${file}`),
    ...objects.filter((object) => object?.metadata).map(({ kind, metadata }) => `${kind} ${metadata.name}`),
    ...webhooks.flatMap(({ clientConfig, namespaceSelector }) =>
      namespaceSelector.matchExpressions
        .filter(({ operator }) => operator === "In")
        .flatMap(({ key, values }) => values.map((value) => `${key}=${value} calls ${clientConfig.service.path}`)),
    ),
    ...read(root, "manifests/chart/alerts.yaml").match(/alert: \w+/g),
  ];
}

/** What each annotation that an author may write does to a Job. */
async function annotations(root) {
  const { convert } = await import(pathToFileURL(join(root, "dist/index.js")).href);
  const written = { helpers: PRIVATE.name, mains: WORK.name, keep: PROXY.name, skip: "true", "wait-for": PROXY.name };
  return Object.entries(written).map(([key, value]) => {
    const { object } = convert(job([WORK, PROXY, PRIVATE], { annotations: { [`native-sidecars/${key}`]: value } }));
    const { initContainers = [] } = object.spec.template.spec;
    const sidecars = initContainers.map(({ name, startupProbe }) => (startupProbe ? `${name} (awaited)` : name));
    return `${key}: ${value} moves [${sidecars.join(", ")}]`;
  });
}

function packaging(root) {
  const { bin, exports } = JSON.parse(read(root, "package.json"));
  return [
    ...Object.keys(bin).map((name) => `bin ${name}`),
    ...Object.keys(exports).map((path) => `export ${path}`),
    ...Object.keys(parse(read(root, "action.yml")).inputs).map((name) => `action input ${name}`),
    ...parse(read(root, ".pre-commit-hooks.yaml")).map(({ id }) => `pre-commit hook ${id}`),
  ];
}

export const PARTS = {
  library,
  flags,
  fileReports,
  clusterReports,
  finishReports,
  server,
  watcher,
  annotations,
  config,
  chart,
  manifests,
  packaging,
};

export const offeredBy = async (root, part) => sorted(await PARTS[part](root));
