import { expect, test } from "vitest";
import { excerptAt } from "../../src/manifests/excerpt.ts";
import { locate } from "../../src/yaml/locate.ts";
import { documentsOf } from "../support/files.js";

test.each([
  ["args: [-p, hunter2, 1234]", "args: [***, ***, ***]"],
  ["command: [sh, -c, 'mysql -phunter2']", "command: [***, ***, ***]"],
  ["livenessProbe: {httpGet: {port: 80, path: /?key=hunter2}}", "livenessProbe: {httpGet: {port: 80, path: ***}}"],
  ["env: [{name: KEY, value: 1234}]", "env: [{name: KEY, value: ***}]"],
  ["annotations: {dsn: hunter2, native-sidecars/keep: db}", "annotations: {dsn: ***, native-sidecars/keep: db}"],
  ["image: redis # --requirepass hunter2", "image: redis #***"],
])("%s shows as %s", (line, shown) => {
  const [document] = documentsOf(`${line}\n`);
  expect(excerptAt(document, locate(document, []))).toEqual([{ line: 1, text: shown }]);
});
