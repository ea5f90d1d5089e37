// The project's own ESLint config, less the rules that need the whole program's types.
import { ESLint } from "eslint";
import typescript from "typescript-eslint";
import { expect, test } from "vitest";

const RULES = ["project/layers", "project/circles", "no-restricted-globals"];

const eslint = new ESLint({
  overrideConfig: [typescript.configs.disableTypeChecked],
  ruleFilter: ({ ruleId }) => RULES.includes(ruleId),
});

async function faultsOf(file, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath: `src/${file}` });
  return messages.map(({ message }) => message);
}

test.each([
  ["detect/a.ts", 'import "fs";', /no I\/O/],
  ["detect/a.ts", 'import { readFile } from "node:fs/promises";', /no I\/O/],
  ["base/a.ts", 'export * from "write-file-atomic";', /no I\/O/],
  ["admission/a.ts", 'await fetch("https://example.com");', /no I\/O/],
  ["admission/a.ts", 'await globalThis.fetch("https://example.com");', /no I\/O/],
  ["rules/a.ts", "process.env.HOME;", /no I\/O/],
  ["outcome/a.ts", 'await import("node:fs");', /dynamic import/],
  ["detect/a.ts", 'await import("../disk/read.ts");', /dynamic import/],
  ["disk/a.ts", 'await import("../kube/api.ts");', /disk may not import kube/],
  ["disk/a.ts", "await import(`../${layer}/api.ts`);", /plain string/],
  ["disk/a.ts", 'import "https";', /not the network/],
  ["disk/a.ts", 'await fetch("https://example.com");', /not the network/],
  ["shell/a.ts", 'import "./../base/../catalog/entry.ts";', /shell may not import catalog/],
  ["detect/model/a.ts", 'export { plan } from "../../convert/plan.ts";', /detect may not import convert/],
  ["convert/a.ts", 'type Api = import("../kube/api.ts").Api;', /convert may not import kube/],
  ["rules/a.ts", 'import "../index.ts";', /rules may not import the library/],
  ["index.ts", 'export * from "./server/serve.ts";', /the library may not import server/],
  ["server/a.ts", 'import "native-sidecars";', /own name/],
  ["detect/scope/a.ts", 'import "../workarounds/stops.ts";', /circle in detect/],
  ["yaml/a.ts", 'import "node:fs";', /yaml does no I\/O/],
  ["config/a.ts", 'import "node:module";', /config does no I\/O/],
  ["config/a.ts", 'import "../disk/read.ts";', /config may not import disk/],
  ["unwrap/a.ts", "process.cwd();", /no I\/O/],
  ["manifests/a.ts", 'import "node:net";', /not the network/],
  ["projects/helm/a.ts", 'await fetch("https://example.com");', /not the network/],
  ["projects/render/a.ts", 'import "../helm/chart.ts";', /circle in projects\/: helm\/.* imports render\.$/],
  ["projects/render/a.ts", 'import type { Found } from "../find.ts";', /circle in projects\/: find.ts imports render/],
  ["yaml/scalars.ts", 'export * from "./edit/rewrite.ts";', /circle in yaml\/: edit\/.* imports scalars.ts/],
  ["commands/files/a.ts", 'await import("../fix/run.ts");', /circle in commands\/: fix\/.* imports files/],
  ["utils/a.ts", "export {};", /Add utils to the layers/],
])("%s may not hold %s", async (file, code, reason) => {
  expect(await faultsOf(file, code)).toEqual([expect.stringMatching(reason)]);
});

test.each([
  ["convert/a.ts", 'import "fast-json-patch"; import "../detect/analyze.ts";'],
  ["detect/safety/a.ts", 'import "../model/pod.ts";'],
  ["disk/a.ts", 'import "node:fs"; import "../../config.schema.json"; await import("./read.ts"); process.cwd();'],
  ["projects/helm/a.ts", 'import "../render/project.ts"; import "../kustomize/tree.ts";'],
  ["cli/a.ts", 'await import("../commands/scan/run.ts");'],
])("%s may hold %s", async (file, code) => {
  expect(await faultsOf(file, code)).toEqual([]);
});
