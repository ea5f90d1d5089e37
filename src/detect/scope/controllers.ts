// How the objects of other controllers and of deploy tools are treated, and how each is recognised.
import type { ControllerPolicy } from "./config.ts";

export interface BuiltInPolicy extends ControllerPolicy {
  /** Where a container has this name, the controller takes it for the work, and not the first one. */
  readonly workName?: string;
  /** A container with one of these variables is protected, whatever its name. */
  readonly protectEnv?: readonly string[];
  /** The controller stops this container itself, perhaps only after it has followed each init container to its end. */
  readonly stopsAfterInit?: string;
  /** `skip` applies instead when no container is protected, or to a Pod that belongs to no Job. */
  readonly skipIf?: "nothing-protected" | "bare-pod";
  /**
   * For `skip`: its source shows that it never stops an injected helper, and that it takes its result from the Pod's
   * phase. So such a helper may be finished, in any of its Pods or only in those of a Job.
   */
  readonly leavesInjected?: "always" | "in-jobs";
  /** With this annotation its result is that of one container. A finish could contradict that, if it has others. */
  readonly primaryAnnotation?: string;
}

/** These stop their own sidecars, or look for them in `containers`. */
const SKIPPED: Omit<BuiltInPolicy, "policy">[] = [
  { name: "Argo Workflows", labels: ["workflows.argoproj.io/workflow"], owners: ["argoproj.io/Workflow"] },
  { name: "Tekton", labels: ["tekton.dev/taskRun"], owners: ["tekton.dev/TaskRun"] },
  { name: "GitLab Runner", labels: ["job.runner.gitlab.com/pod"], annotations: ["job.runner.gitlab.com/id"] },
  { name: "Jenkins", labels: ["kubernetes.jenkins.io/controller", "jenkins/label", "jenkins=slave"] },
  // It leaves an injected helper too, but a Pod that succeeds while one still runs is an error to it (`didPodSucceed`).
  { name: "Prow", labels: ["created-by-prow", "prow.k8s.io/id"] },
  {
    name: "Actions Runner Controller",
    labels: ["actions-ephemeral-runner", "actions-runner", "runnerset-name", "runner-pod"],
    owners: ["actions.github.com/EphemeralRunner"],
  },
  { name: "Buildkite", labels: ["buildkite.com/job-uuid"] },
  { name: "Katib", labels: ["katib.kubeflow.org/trial"], owners: ["kubeflow.org/Trial"], leavesInjected: "always" },
  {
    name: "Flyte",
    labels: ["execution-id,node-id", "flyte.org/managed=true"],
    owners: ["flyte.lyft.com/FlyteWorkflow", "flyte.org/TaskAction"],
    leavesInjected: "always",
    primaryAnnotation: "primary_container_name",
  },
  { name: "KubeVirt", labels: ["kubevirt.io"], owners: ["kubevirt.io/VirtualMachineInstance"] },
  {
    name: "KubeRay",
    labels: ["ray.io/is-ray-node", "ray.io/cluster", "ray.io/originated-from-crd"],
    owners: ["ray.io/RayCluster", "ray.io/RayJob"],
    // A RayJob waits for its submitter's Job. A Ray node is deleted when its first container exits.
    leavesInjected: "in-jobs",
  },
];

/** These wait for the whole Pod, and find their work by its name or place. */
const CONVERTED: Omit<BuiltInPolicy, "policy">[] = [
  {
    name: "Airflow",
    labels: ["kubernetes_pod_operator=True", "kubernetes_executor=True", "airflow-worker"],
    // The xcom sidecar idles so that results can be read after the work has ended.
    protect: ["base", "airflow-xcom-sidecar"],
    protectFirst: true,
    workName: "base",
    // With `init_container_logs=True`, which no Pod shows.
    stopsAfterInit: "airflow-xcom-sidecar",
  },
  {
    name: "Spark",
    labels: [
      "spark-role=driver",
      "spark-role=executor",
      "spark-app-selector",
      "sparkoperator.k8s.io/launched-by-spark-operator",
    ],
    protect: ["spark-kubernetes-driver", "spark-kubernetes-executor", "executor"],
    protectEnv: ["SPARK_EXECUTOR_ID", "SPARK_DRIVER_BIND_ADDRESS"],
    skipIf: "nothing-protected",
  },
  {
    name: "Kubeflow training operator",
    labels: ["training.kubeflow.org/job-name"],
    owners: ["PyTorchJob", "TFJob", "XGBoostJob", "PaddleJob", "JAXJob", "MPIJob"].map(
      (kind) => `kubeflow.org/${kind}`,
    ),
    protect: ["pytorch", "tensorflow", "xgboost", "paddle", "jax", "mpi"],
  },
  {
    name: "JobSet",
    labels: ["jobset.sigs.k8s.io/jobset-name"],
    owners: ["jobset.x-k8s.io/JobSet"],
    // Kubeflow Trainer runs as a JobSet, and leaves no marker of its own on the Jobs and Pods.
    protect: ["node", "dataset-initializer", "model-initializer"],
  },
  {
    name: "Dagster",
    labels: ["app.kubernetes.io/part-of=dagster"],
    protect: ["dagster"],
    // It writes its container first and then finds it by name, so an injector may put a proxy ahead of it.
    protectFirst: true,
    workName: "dagster",
    // Dagster Pipes makes bare Pods, and fails the step if any container exits with a code other than 0.
    skipIf: "bare-pod",
  },
  { name: "Prefect", labels: ["prefect.io/flow-run-id"], protect: ["prefect-job"], protectFirst: true },
  { name: "KEDA", labels: ["scaledjob.keda.sh/name"], owners: ["keda.sh/ScaledJob"] },
  {
    name: "Volcano",
    labels: ["volcano.sh/job-name"],
    annotations: ["volcano.sh/job-name"],
    owners: ["batch.volcano.sh/Job"],
  },
  { name: "k6-operator", labels: ["app=k6,k6_cr"], owners: ["k6.io/TestRun"], protect: ["k6", "k6-curl"] },
];

/** Kueue compares both container lists with its own copy. People write its queue label, so it counts as their tool. */
const KUEUE: Omit<BuiltInPolicy, "policy">[] = [
  { name: "Kueue", labels: ["kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/managed"], deployTool: true },
  { name: "MultiKueue", labels: ["kueue.x-k8s.io/multikueue-origin"] },
  {
    name: "Kueue (prebuilt Workload)",
    labels: ["kueue.x-k8s.io/prebuilt-workload-name"],
    annotations: ["kueue.x-k8s.io/prebuilt-workload-name"],
    skipIf: "bare-pod",
  },
];

/** These compare the stored template with their source, and would fight a rewritten one. */
const DEPLOY_TOOLS: Omit<BuiltInPolicy, "policy">[] = [
  {
    name: "Argo CD",
    annotations: ["argocd.argoproj.io/tracking-id", "argocd.argoproj.io/hook"],
    managers: ["argocd-controller"],
  },
  {
    name: "Flux",
    labels: ["kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"],
    managers: ["kustomize-controller", "helm-controller"],
  },
  {
    name: "Helm",
    labels: ["app.kubernetes.io/managed-by=Helm"],
    annotations: ["meta.helm.sh/release-name", "helm.sh/hook"],
    managers: ["helm"],
  },
  // The provider's typed resources send no manager, so the API server takes it from their user agent.
  { name: "Terraform", managers: ["Terraform", "HashiCorp", "terraform-provider-*"] },
  {
    name: "Pulumi",
    labels: ["app.kubernetes.io/managed-by=pulumi"],
    annotations: ["pulumi.com/autonamed"],
    managers: ["pulumi-*"],
  },
];

export const CONTROLLERS: readonly BuiltInPolicy[] = [
  ...SKIPPED.map((entry) => ({ ...entry, policy: "skip" as const })),
  ...CONVERTED.map((entry) => ({ ...entry, policy: "convert" as const })),
  ...KUEUE.map((entry) => ({ ...entry, policy: "pods-only" as const })),
  ...DEPLOY_TOOLS.map((entry) => ({ ...entry, policy: "pods-only" as const, deployTool: true })),
];
