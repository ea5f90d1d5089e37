import { CONTROLLERS } from "../../dist/detect/scope/controllers.js";
import { INJECTORS } from "../../dist/detect/injectors/injectors.js";
import { KINDS } from "../../dist/workload/kinds.js";

const code = (items = []) => items.map((item) => `\`${item}\``).join(", ");
const row = (...cells) => `| ${cells.join(" | ")} |`;
const table = (headings, rows) => [row(...headings), `|${"---|".repeat(headings.length)}`, ...rows].join("\n");

const MARKERS = { labels: "label", annotations: "annotation", owners: "owner", managers: "field manager" };
const SKIPS = {
  "bare-pod": "; a Pod with no Job is skipped",
  "nothing-protected": "; skipped if no container is protected",
};
const TREATMENTS = {
  move: "moved in the Pod",
  leave: "left, since a move would make it inject another",
  stopped: "left, since its owner stops it",
};

const controller = (policy) =>
  row(
    policy.name,
    Object.entries(MARKERS)
      .filter(([key]) => policy[key])
      .map(([key, word]) => `${word} ${code(policy[key])}`)
      .join("; "),
    `\`${policy.policy}\`${SKIPS[policy.skipIf] ?? ""}`,
    [
      policy.protectFirst && "the first",
      code(policy.protect),
      policy.protectEnv && `any with ${code(policy.protectEnv)}`,
    ]
      .filter(Boolean)
      .join(", "),
  );

const customKind = ({ groups: [group], kind, at, holds, operator: { keepsSidecarsFrom, servingParts } }) =>
  row(
    code([`${group}/${kind}`]),
    code(holds === "spark" ? ["driver", "executor"].map((role) => at.replace("*", role)) : [at.replace(".[]", "[]")]),
    keepsSidecarsFrom ?? "",
    code(servingParts),
  );

const injector = ({ name, containers, request, byNamespace, switches, nativeFrom, treatment }) =>
  row(
    name.replace(/^the /, ""),
    code(containers),
    [request && code([request.key]), byNamespace && "the namespace or the installation"].filter(Boolean).join(", or "),
    [code(switches), nativeFrom].filter(Boolean).join(", or "),
    TREATMENTS[treatment],
  );

export const controllersPage = () => `# Controllers and injectors

<!-- Generated from src/detect/scope/controllers.ts, src/workload/kinds.ts and src/detect/injectors/injectors.ts by \`npm run docs\`. -->

These tables were compiled by a model from each project's source and documentation. Helm is tested on a real cluster. The others are tested against stand-ins or sample objects, and never against the real program.

## Controllers and deploy tools

One marker is enough, on the object or on its templates. \`skip\` means that nothing is changed or reported, [with one exception](#injected-helpers-under-a-skipped-controller). \`pods-only\` means that the stored object stays as written and its Pods are converted, which also holds for any Job or CronJob with a controller owner. If several match, the order is \`skip\`, \`pods-only\`, \`convert\`. A protected container is never moved. The [config file](config.md#controllers) adds to this table.

${table(["Name", "Markers", "Policy", "Protected containers"], CONTROLLERS.map(controller))}

| Name | Worth knowing |
|---|---|
| Flyte | A task whose Pod has the annotation \`primary_container_name\` ends with that container. Any other task waits for all its containers, so write its own helpers as native sidecars in the Pod template. |
| Spark | With \`spark.kubernetes.executor.checkAllContainers\`, a helper that crashes fails its executor. Once it is moved, it is restarted instead. |
| Dagster | In releases from before December 2024, \`execute_k8s_job\` takes a ready sidecar for a started Pod, and fails on reading the log. |
| Flux | A rejected Job fails the whole Kustomization, at its dry run. |

### Custom kinds

\`check\`, \`fix\` and the library judge each Pod template in these kinds by the policy that its Pods will get. The webhook sees only the Pods. A part that only serves the rest, or whose Pods restart always, is checked as a Deployment is. If a Volcano task has the policy \`CompleteJob\` for \`TaskCompleted\`, the tasks without it only serve.

${table(["Kind", "Templates", "A move needs", "Parts that only serve"], KINDS.filter(({ operator }) => operator).map(customKind))}

An older CRD may drop an init container's \`restartPolicy\`, and a moved helper would then keep its Pod from starting. A file does not show which CRD is installed. So where the table names a release, \`fix\` moves a helper only in a template that has a native sidecar already. Otherwise have the Pods converted, or move it by hand if your CRD is new enough. It does edit a JobSet and a ScaledJob, which need JobSet 0.3 and KEDA 2.12 for that. It moves nothing in a Volcano Job that has \`volumes\`, since Volcano mounts those in regular containers only.

A Spark Pod is put together from its role's \`template\`, \`sidecars\` and \`initContainers\`, and \`fix\` never edits it. Our annotations go in the role's \`annotations\`.

The kinds of skipped controllers are not read. Nor are Kubeflow's TrainJob and k6's TestRun, in which no regular container can be added.

### Injected helpers under a skipped controller

Some skipped controllers never stop a helper that an [injector](#injectors) has added. Their Pods are still never changed, but one can be [finished](finishing.md) once all its other containers have exited. That does not hold for a helper that is named in \`keep\`, \`mains\` or the config's \`work\`, or that has its quit endpoint switched on, or whose owner stops it. Nor does it hold if anything else skips the Pod: our annotation, a policy in the config, or another row.

| Controller | Finished | Its source shows |
|---|---|---|
| Katib | yes | A Trial waits for its Job. By default the metrics collector waits for every process in the Pod, a proxy's too, and then nothing is finished. Set its \`waitAllProcesses\` to \`false\` |
| Flyte | yes; with \`primary_container_name\`, only a Pod of that container and the helper | A task ends with its Pod's phase, or with its primary container |
| KubeRay | only a Job's Pod | A RayJob waits for its submitter's Job. A Ray node is deleted or restarted when Ray exits |
| Prow | no | It stops nothing, but takes a Pod that succeeds while a container still runs for an error |
| Argo Workflows, Tekton | no | They stop injected containers |
| KubeVirt | no | It tells Istio's proxy to quit |
| GitLab Runner, Jenkins, Actions Runner Controller, Buildkite | no | They end the Pod when the build or its agent ends |

## Injectors

Injectors treat \`containers\` and \`initContainers\` differently, so the early pass first puts the helpers of a converted template back as they were written. The injectors then see the same Pod under both converting modes, and the late pass converts it afresh. If the late pass would not move one of those helpers, as after a change of the config, the Pod keeps the template's conversion.

The early pass also sets an injector's native switch to \`"true"\`, unless the Pod sets it itself, declines injection, names the proxy in \`keep\`, or has a workaround that stops the proxy. A review does not show the namespace's labels, so a switch is set even where that injector is not installed, and does nothing there. The late pass deals with what is still a regular container. Istio's stub, an \`istio-proxy\` with \`image: auto\`, is never moved.

\`check\` reports a template or a Pod's manifest that asks for an injector as [injected-helper](rules.md#injected-helper).

${table(
  ["Injector", "Containers", "Asked for by", "Native with", "If still a regular container"],
  INJECTORS.map(injector),
)}

### Beside an injector

A helper that is "moved only in the Pod" is left alone by \`fix\` and in the template. A helper that stays can still be finished. An annotation overrides none of these.

| Injector | What it does | What follows |
|---|---|---|
| Every mesh and VPN | Until its proxy is up, the Pod has no network, and the kubelet's probes fail | A helper with a startup probe or a \`postStart\` hook is moved only in the Pod, unless the template switches Istio or Linkerd to native. It stays if the proxy stays regular; an annotated helper stays only for a network startup probe |
| Istio | Names the first container as \`kubectl.kubernetes.io/default-container\`, which would make a helper look like the point of the Pod | Where a helper is first, the early pass names the work |
| Linkerd | Before 2.20, refuses its native switch beside \`proxy-wait-before-exit-seconds\` | The switch is not set, and the late pass moves the proxy. If a namespace has that annotation, set it on the Job's template too |
| Consul | With its transparent proxy, passes HTTP probes on to regular containers only | A helper with such a probe stays |
| Vault, OpenBao, Infisical | Gives its secrets to all init containers, whatever \`agent-inject-containers\` says, or to none if it adds no init container itself | A helper whose secrets would change is moved only in the Pod, and no native switch is set for such a proxy |
| The same, and others that mount a volume of their own in every container | Makes helpers seem to share files with the work | Such a volume counts only if a script writes to it |
| GCS FUSE, JuiceFS | Mounts volumes for the other containers | While its container is regular, a helper with a CSI, claimed or host volume stays |
| Datadog, Bank-Vaults, OpenTelemetry's Go instrumentation; Vault and OpenBao with \`agent-share-process-namespace\` | Sets \`shareProcessNamespace\` | That is not taken for a workaround |
| Dapr | Its watchdog deletes a Pod with no \`daprd\` in \`containers\`, unless it has the injector's label | \`daprd\` is never moved. The native switch is safe |
| Any with a native form | A webhook that is built on an old Kubernetes library strips \`restartPolicy\` from its sidecar | The late pass restores it |

Under \`convert\`, a Pod that is created while no replica answers keeps its template's conversion. If a mesh that only its namespace asks for then injects a regular proxy, a helper with a startup probe cannot start.
`;
