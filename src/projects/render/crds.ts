// The schemas of CustomResourceDefinitions hold no workload, and are most of what an operator's sources render.
import { createHash } from "node:crypto";
import { applyEdits, type Edit } from "../../base/edits.ts";
import { splitDocuments } from "../../yaml/split.ts";

const IS_CRD = /^kind: CustomResourceDefinition$/m;

/** Replaces each by a comment, so that the other documents keep their offsets and lines. */
export function withoutCrds(text: string): string {
  const crds = [...splitDocuments(text)].filter((chunk) => IS_CRD.test(chunk.text) && !chunk.text.startsWith("---"));
  const edits = crds.map(({ text: crd, start }) => {
    const breaks = crd.replace(/[^\r\n]+/g, "");
    return { start, end: start + crd.length, text: "#".repeat(crd.length - breaks.length) + breaks };
  });
  return applyEdits(text, edits);
}

/** Replaces each one's `spec` by a digest, which is quick to parse and still shows a change. Line numbers hold. */
export function withCrdsDigested(text: string): string {
  const edits: Edit[] = [];
  for (const chunk of splitDocuments(text)) {
    const key = IS_CRD.test(chunk.text) ? /^spec:(?=\n )/m.exec(chunk.text) : null;
    if (!key) continue;
    const start = key.index + key[0].length;
    const length = chunk.text.slice(start).search(/\n[^\s#]|$/);
    // What follows may use an anchor in it.
    if (chunk.text.includes("*", start + length)) continue;
    const spec = chunk.text.slice(start, start + length);
    const digest = ` sha256-${createHash("sha256").update(spec).digest("hex")}${spec.replace(/[^\n]+/g, "")}`;
    edits.push({ start: chunk.start + start, end: chunk.start + start + length, text: digest });
  }
  return applyEdits(text, edits);
}
