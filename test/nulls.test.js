// Charts print `null` for a field with no value, and Kubernetes reads that as an absent field.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { withValue } from "../src/base/json.ts";
import { removeWorkarounds } from "../src/unwrap/remove.ts";
import { analyze, convert, validate } from "../src/index.ts";
import { workloadOf } from "./support/workloads.js";

const files = ["cases", "cases-safe", "cases-cure"].flatMap((folder) =>
  readdirSync(join(import.meta.dirname, folder)).map((file) => `${folder}/${file}`),
);

const CONTAINER = `command args env envFrom ports volumeMounts workingDir livenessProbe readinessProbe startupProbe lifecycle
  restartPolicy restartPolicyRules securityContext resources`;
const SPEC =
  "initContainers volumes shareProcessNamespace subdomain activeDeadlineSeconds terminationGracePeriodSeconds";
const filled = (record, keys) => ({ ...Object.fromEntries(keys.split(/\s+/).map((key) => [key, null])), ...record });

function withNulls(object) {
  const { path, spec, podMetadata } = workloadOf(object);
  const fill = (list) =>
    list?.map((container) => ({
      ...filled(container, CONTAINER),
      ...(container.env && { env: container.env.map((one) => filled(one, "value valueFrom")) }),
      ...(container.volumeMounts && {
        volumeMounts: container.volumeMounts.map((one) => filled(one, "subPath readOnly")),
      }),
    })) ?? null;
  const lists = { containers: fill(spec.containers), initContainers: fill(spec.initContainers) };
  const changed = withValue(object, [...path, "spec"], { ...filled(spec, SPEC), ...lists });
  return withValue(changed, [...path, "metadata"], filled(podMetadata, "labels annotations ownerReferences"));
}

test.each(files)("%s gets the same answers with its absent fields set to null", (file) => {
  const answers = (object) => {
    const { moved, warnings } = convert(object, { config: { waitFor: true } });
    const { removed, cautions } = removeWorkarounds(workloadOf(object));
    return [analyze(object), validate(object), moved, warnings, removed, cautions];
  };
  const object = parse(readFileSync(join(import.meta.dirname, file), "utf8"));
  expect(answers(withNulls(object))).toEqual(answers(object));
});
