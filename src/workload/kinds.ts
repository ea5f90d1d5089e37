// The kinds that hold Pod templates, and where they hold them.
import { isList, valueAt } from "../base/json.ts";
import type { Labels } from "./objects.ts";

/** What a custom kind's controller does with a template. */
export interface Operator {
  /** Labels that it gives each Pod, by which the Pod's policy is found. */
  readonly podLabels: Labels;
  /** The first release whose CRD keeps an init container's `restartPolicy`, if an earlier one drops it. */
  readonly keepsSidecarsFrom?: string;
  /** A field beside the list of parts, whose volumes it mounts in regular containers only. */
  readonly mounts?: string;
  /** The Pods' `restartPolicy` is not the template's: it stands beside the template, or is always `Never`. */
  readonly restartPolicy?: "beside" | "Never";
  /** The parts, in lower case, that only serve the rest. It never waits for their Pods to end. */
  readonly servingParts?: readonly string[];
  /** Whether the end of this part ends the whole. If a part of a list does that, the others only serve it. */
  readonly endsAll?: (part: unknown) => boolean;
}

export interface Kind {
  /** API groups, with `v1` for the core group. */
  readonly groups: readonly string[];
  readonly kind: string;
  /** A dotted path. `[]` stands for each item of a list, and `*` for each key of a map. Each of those is a part. */
  readonly at: string;
  /** What is there, if it is no Pod template: a Job's spec, or the driver or the executor of a Spark application. */
  readonly holds?: "job" | "spark";
  readonly operator?: Operator;
  /** A custom kind in which a field of the wrong type is an error of `check`, as it is in a built-in one. */
  readonly isStrict?: true;
}

const service = (kind: string): Kind => ({ groups: ["apps", "extensions"], kind, at: "spec.template" });

// JobSet before 0.3 and KEDA before 2.12 drop the policy too. Our releases have always edited both, so that stays.
const JOB_SET: Operator = { podLabels: { "jobset.sigs.k8s.io/jobset-name": "" } };
const REPLICATED_JOBS = "spec.replicatedJobs.[].template.spec";

const trainingRuntime = (kind: string): Kind => ({
  groups: ["trainer.kubeflow.org"],
  kind,
  at: `spec.template.${REPLICATED_JOBS}`,
  holds: "job",
  operator: JOB_SET,
});

const TASKS = "spec.tasks.[].template";
const VOLCANO: Operator = {
  podLabels: { "volcano.sh/job-name": "" },
  keepsSidecarsFrom: "Volcano 1.9",
  mounts: "volumes",
  endsAll(task) {
    const policies = valueAt(task, ["policies"]);
    return isList(policies) && policies.some(completesJobWithTask);
  },
};

const completesJobWithTask = (policy: unknown): boolean =>
  valueAt(policy, ["action"]) === "CompleteJob" &&
  [valueAt(policy, ["event"]), valueAt(policy, ["events"])].flat().includes("TaskCompleted");

const trainingJob = (kind: string, prefix: string, own?: Partial<Operator>): Kind => ({
  groups: ["kubeflow.org"],
  kind,
  at: `spec.${prefix}ReplicaSpecs.*.template`,
  operator: {
    podLabels: { "training.kubeflow.org/job-name": "" },
    keepsSidecarsFrom: "training operator 1.8",
    restartPolicy: "beside",
    ...own,
  },
});

const spark = (kind: string, spec: string): Kind => ({
  groups: ["sparkoperator.k8s.io"],
  kind,
  at: `${spec}.*`,
  holds: "spark",
  operator: {
    podLabels: { "sparkoperator.k8s.io/launched-by-spark-operator": "true" },
    keepsSidecarsFrom: "Spark operator 2.0",
    restartPolicy: "Never",
    servingParts: ["executor"],
  },
});

/** Of two rows with one name, the first is for an object with no `apiVersion`. */
export const KINDS: readonly Kind[] = [
  { groups: ["v1"], kind: "Pod", at: "" },
  { groups: ["batch"], kind: "Job", at: "spec", holds: "job" },
  { groups: ["batch"], kind: "CronJob", at: "spec.jobTemplate.spec", holds: "job" },
  service("Deployment"),
  service("StatefulSet"),
  service("DaemonSet"),
  { groups: ["jobset.x-k8s.io"], kind: "JobSet", at: REPLICATED_JOBS, holds: "job", operator: JOB_SET, isStrict: true },
  trainingRuntime("TrainingRuntime"),
  trainingRuntime("ClusterTrainingRuntime"),
  {
    groups: ["keda.sh", "keda.k8s.io"],
    kind: "ScaledJob",
    at: "spec.jobTargetRef",
    holds: "job",
    operator: { podLabels: { "scaledjob.keda.sh/name": "" } },
    isStrict: true,
  },
  { groups: ["batch.volcano.sh"], kind: "Job", at: TASKS, operator: VOLCANO },
  { groups: ["flow.volcano.sh"], kind: "JobTemplate", at: TASKS, operator: VOLCANO },
  // This kind and JAXJob are younger than native sidecars.
  {
    groups: ["batch.volcano.sh"],
    kind: "CronJob",
    at: `spec.jobTemplate.${TASKS}`,
    operator: { ...VOLCANO, keepsSidecarsFrom: undefined },
  },
  trainingJob("JAXJob", "jax", { keepsSidecarsFrom: undefined }),
  trainingJob("PyTorchJob", "pytorch"),
  trainingJob("TFJob", "tf", { servingParts: ["ps"] }),
  trainingJob("XGBoostJob", "xgb"),
  trainingJob("PaddleJob", "paddle"),
  trainingJob("MPIJob", "mpi", {
    keepsSidecarsFrom: "training operator 1.8 or MPI operator 0.5",
    servingParts: ["worker"],
  }),
  spark("SparkApplication", "spec"),
  spark("ScheduledSparkApplication", "spec.template"),
];
