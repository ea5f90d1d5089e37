// What a tree makes of stored things. The release's answer is recorded, and this tree must give the same.
import { fileWith } from "../../support/mock-api.js";
import { job, PROXY, WORK } from "../../support/objects.js";
import { json, run } from "./programs.js";

const own = (name, more) => ({ name, image: `example.com/${name}:1`, ...more });

/** Each is matched by an entry in the config.yaml of some release. */
const JOBS = [
  job([
    WORK,
    { name: "tunnel", image: "registry.example.com/team/tunnel:1" },
    { name: "log-tail", image: "example.com/tail:1" },
    { name: "import", image: "fluent/fluent-bit:3.2" },
  ]),
  job([WORK, PROXY], { name: "skipped", labels: { pipeline: "a", stage: "build" } }),
  job([WORK, own("cache", { command: ["cache"], args: ["--listen", ":80"] }), own("stays")], { name: "by-command" }),
  job([WORK, own("cache", { command: ["cache"], args: ["--listen", "once"] })], { name: "work-by-command" }),
];

/** The findings and the moves in each Job. */
export async function effectOfConfig(root, path) {
  const args = [fileWith({ apiVersion: "v1", kind: "List", items: JOBS }), "--config", path];
  const { workloads } = await json(root, ["check", ...args]);
  const { items } = JSON.parse((await run(root, ["fix", ...args])).stdout);
  return {
    findings: workloads.flatMap(({ name, findings }) =>
      findings.map(({ severity, rule, container }) => `${name}: ${severity} ${rule} ${container}`),
    ),
    sidecars: items.map(({ spec }) => spec.template.spec.initContainers ?? []),
  };
}

export function outcomesOf({ jobOutcome, podOutcome }, objects) {
  const pods = objects.filter(({ kind }) => kind === "Pod");
  const podsOf = ({ metadata }) => pods.filter((pod) => pod.metadata.ownerReferences[0].uid === metadata.uid);
  return objects.map(
    (one) => `${one.kind} ${(one.kind === "Pod" ? podOutcome(one) : jobOutcome(one, podsOf(one))).state}`,
  );
}
