// The workloads that the tests of an installation send.

const container = (name, ...command) => ({ name, image: "busybox", imagePullPolicy: "IfNotPresent", command });

export const WORK = container("work", "true");
export const HELPER = container("helper", "sleep", "infinity");

const jobSpec = (containers) => ({
  template: { spec: { restartPolicy: "Never", terminationGracePeriodSeconds: 1, containers } },
});

export const job = (name, containers = [WORK, HELPER], spec = {}) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name },
  spec: { ...jobSpec(containers), ...spec },
});

export const cronJob = (name, containers = [WORK, HELPER], spec = {}) => ({
  apiVersion: "batch/v1",
  kind: "CronJob",
  metadata: { name },
  spec: { schedule: "* * * * *", jobTemplate: { spec: jobSpec(containers) }, ...spec },
});

export const isConverted = ({ spec }) =>
  (spec.jobTemplate?.spec ?? spec).template.spec.initContainers?.[0].restartPolicy === "Always";

/** Asks for a Job's creation as a dry run, and returns the Job and the warnings. */
export async function dryRun(namespace, object = job("probe")) {
  const { stdout, stderr } = await namespace.kubectl(["create", "--dry-run=server", "-o=json", "-f", "-"], object);
  return { converted: isConverted(JSON.parse(stdout)), warnings: stderr };
}
