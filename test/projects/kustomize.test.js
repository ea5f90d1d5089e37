import { join } from "node:path";
import { expect, test } from "vitest";
import { withPatch } from "../../src/base/patch.ts";
import { planFix } from "../../src/manifests/fix.ts";
import { adaptLayers } from "../../src/projects/kustomize/adapt.ts";
import { Overlays } from "../../src/projects/kustomize/overlays.ts";
import { changeOf } from "../../src/projects/render/change.ts";
import { BASE, BREAKABLE, filesOf, UNAFFECTED } from "./overlays.js";
import { folderWith } from "../support/files.js";

function open(overlay) {
  const folder = folderWith({ ...BASE, ...filesOf({ prod: overlay }) });
  const overlays = new Overlays([join(folder, "base")]);
  const [resource] = overlays.treeOf(join(folder, "prod/kustomization.yaml")).resources;
  const planned = planFix(resource.workload, "", {});
  const base = join(folder, "base/job.yaml");
  return { resource, planned, overlays, base, broken: overlays.patchBrokenBy(base, planned) };
}

test.each(Object.entries(BREAKABLE))("a move in the base would break the overlay %j", (_, overlay) => {
  expect(open(overlay).broken).toMatch(/prod\/(patch|kustomization)\.yaml$/);
});

test.each(Object.entries(UNAFFECTED))("a move in the base would not break the overlay %j", (_, overlay) => {
  expect(open(overlay).broken).toBeUndefined();
});

test("a patch of the work counts once a workaround is taken out of the base", () => {
  const { planned, overlays, base } = open(UNAFFECTED.work);
  expect(overlays.patchBrokenBy(base, { ...planned, removed: ["removed the quit call"] })).toMatch(/patch\.yaml$/);
});

const podSpec = (spec) => ({ spec: { template: { spec } } });

test.each([
  ["name", podSpec({ initContainers: [{ name: "db", args: ["prod"] }] })],
  ["index", [{ path: "/spec/template/spec/initContainers/0/args/0" }]],
  ["removed", [{ op: "remove", path: "/spec/template/spec/initContainers/0" }]],
  ["replaced", podSpec({ initContainers: [{ name: "db", $patch: "delete" }] })],
  ["init", [{ op: "add", path: "/spec/template/spec/initContainers/0", value: { name: "setup" } }]],
  [
    "replacement",
    { replacements: [{ targets: [{ fieldPaths: ["spec.template.spec.initContainers.[name=db].args.0"] }] }] },
  ],
])("the overlay %j follows the move", (name, expected) => {
  const { resource, planned } = open(BREAKABLE[name]);
  const [, { layer, patch }] = adaptLayers(resource, changeOf(planned)).filter((it) => it.patch.length > 0);
  expect(withPatch(layer.document.value, patch)).toMatchObject(expected);
});
