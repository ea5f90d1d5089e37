// Usage: node scripts/verify-fix.js FOLDER...   (after `npm run build`)
// For each manifest: the output of `fix` parses to the planned objects, keeps every comment, and is stable.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { applyPlan } from "../dist/convert/apply.js";
import { planConversion } from "../dist/convert/plan.js";
import { analyze } from "../dist/detect/analyze.js";
import { decode } from "../dist/disk/encoding.js";
import { documentsIn } from "../dist/manifests/documents.js";
import { MANIFEST_NAME } from "../dist/disk/read.js";
import { valueAt, withValue } from "../dist/base/json.js";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

function documentsOf(text) {
  const onProblem = ({ severity, line, message }) => {
    if (severity === "error") throw new Error(`line ${line}: ${message}`);
  };
  return [...documentsIn({ file: "", text, found: false }, onProblem)];
}

function planned({ document, manifests }) {
  return manifests.reduce((root, { workload, path }) => {
    const object = applyPlan(workload, planConversion(analyze(workload), "source"));
    const specPath = [...workload.path, "spec"];
    return withValue(root, [...path, ...specPath], valueAt(object, specPath));
  }, document.value);
}

/** All that follows a # on any line: more than the comments, and found with no help from the parser. */
const commentsOf = (text) => (text.match(/(?<=^|\s)#.*/gm) ?? []).sort();

function faultOf(original, once, twice) {
  try {
    const values = documentsOf(once).map(({ document }) => document.value);
    if (!isDeepStrictEqual(values, documentsOf(original).map(planned))) return "is not the planned object";
  } catch (error) {
    return error.message;
  }
  if (!isDeepStrictEqual(commentsOf(once), commentsOf(original))) return "lost a comment";
  return twice === once ? undefined : "is changed by a second fix";
}

function verify(folder) {
  const names = readdirSync(folder).filter((name) => MANIFEST_NAME.test(name));
  const copy = mkdtempSync(join(tmpdir(), "verify-fix-"));
  for (const name of names) writeFileSync(join(copy, name), readFileSync(join(folder, name)));
  const texts = () => names.map((name) => decode(readFileSync(join(copy, name))).text);
  const fixed = () => {
    spawnSync(process.execPath, [CLI, "fix", "--write", "."], { cwd: copy, stdio: "ignore" });
    return texts();
  };
  const [original, once, twice] = [texts(), fixed(), fixed()];
  rmSync(copy, { recursive: true });

  const faults = names.flatMap((name, index) => {
    const fault = faultOf(original[index], once[index], twice[index]);
    return fault ? [`${join(folder, name)}: ${fault}`] : [];
  });
  const changed = once.filter((text, index) => text !== original[index]).length;
  console.log([...faults, `${folder}: ${names.length} files, ${changed} changed, ${faults.length} wrong`].join("\n"));
  return names.length > 0 && faults.length === 0;
}

const results = process.argv.slice(2).map(verify);
if (results.length === 0) console.error("usage: node scripts/verify-fix.js FOLDER...");
process.exitCode = results.length > 0 && results.every(Boolean) ? 0 : 1;
