// Overlays of a base that holds BLOCKED, each of which counts on the proxy's place in `containers`.
import { BLOCKED, PROXY } from "../support/files.js";

const SPEC = "/spec/template/spec";

export const mergePatch = (lines) =>
  `apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: migrate\nspec:\n  template:\n    spec:\n${lines.replace(/^(?=.)/gm, "      ")}`;

const merging = (lines) => ({ kustomization: "patches:\n- path: patch.yaml\n", patch: mergePatch(lines) });
const operating = (lines) => ({
  kustomization: `patches:\n- target: {kind: Job}\n  patch: |-\n${lines.replaceAll("~", SPEC).replace(/^(?=.)/gm, "    ")}`,
});

export const BASE = {
  "base/kustomization.yaml": "resources: [job.yaml]\n",
  "base/job.yaml": `${BLOCKED}        args: [dev]\n`,
};

export const BREAKABLE = {
  name: merging("containers:\n# The real database.\n- name: db\n  args: [prod]\n"),
  index: operating("- op: replace\n  path: ~/containers/1/args/0 # the instance\n  value: stage\n"),
  deleted: merging("containers:\n- name: db\n  $patch: delete\n"),
  removed: operating("- {op: remove, path: ~/containers/1}\n"),
  replaced: merging("containers:\n- $patch: replace\n- name: work\n  image: example.com/work:2\n"),
  init: operating("- op: add\n  path: ~/initContainers\n  value:\n  - {name: setup, image: example.com/setup:1}\n"),
  replacement: {
    kustomization: `replacements:
- source: {kind: Job, fieldPath: metadata.name}
  targets:
  - select: {kind: Job}
    fieldPaths:
    - spec.template.spec.containers.[name=db].args.0
`,
  },
};

export const UNAFFECTED = {
  work: merging("containers:\n- name: work\n  args: [--all]\n"),
  first: operating("- {op: add, path: ~/containers/0/args, value: [--all]}\n"),
  other: { ...BREAKABLE.name, patch: BREAKABLE.name.patch.replace("migrate", "migrate-2") },
};

/** For a base with no proxy. */
export const ADDING = {
  merged: merging(`containers:\n- name: db\n  image: ${PROXY}\n`),
  appended: operating(`- op: add\n  path: ~/containers/-\n  value:\n    name: db\n    image: ${PROXY}\n`),
};

export const filesOf = (overlays) =>
  Object.fromEntries(
    Object.entries(overlays).flatMap(([name, { kustomization, patch }]) => [
      [`${name}/kustomization.yaml`, `namePrefix: ${name}-\nresources: [../base]\n${kustomization}`],
      ...(patch ? [[`${name}/patch.yaml`, patch]] : []),
    ]),
  );
