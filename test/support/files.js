import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { parseDocument } from "../../src/yaml/document.ts";
import { splitDocuments } from "../../src/yaml/split.ts";

export const documentsOf = (text) => [...splitDocuments(text)].map(parseDocument);

export const valuesOf = (text) =>
  documentsOf(text)
    .map(({ value }) => value)
    .filter((value) => value !== null);

/** A folder with these files, removed when the test ends. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "native-sidecars-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

export const PROXY = "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14.1";

/** A Job whose Pod spec goes on with these lines, from line 9. */
export const job = (lines, name = "migrate") => `apiVersion: batch/v1
kind: Job
metadata:
  name: ${name}
spec:
  template:
    spec:
      restartPolicy: Never
${lines.replace(/^\n/, "").replace(/^(?=.)/gm, "      ")}`;

/** Its proxy, on line 12, keeps it from completing. */
export const BLOCKED = job(`
containers:
- name: work
  image: example.com/work:1
- name: db
  image: ${PROXY}
`);

export const CONVERTED = job(`
initContainers:
- name: db
  image: ${PROXY}
  restartPolicy: Always
containers:
- name: work
  image: example.com/work:1
`);
