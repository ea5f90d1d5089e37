// Plays back what record.js wrote.
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The Job and its Pods after each write, in the order of the writes. */
export function replay(name) {
  const lines = readFileSync(join(import.meta.dirname, "recordings", `${name}.jsonl`), "utf8")
    .trim()
    .split("\n");
  const objects = new Map();
  return lines.map((line) => {
    const { type, object } = JSON.parse(line);
    const { uid } = object.metadata;
    const metadata = { ...object.metadata, namespace: "shop" };
    objects.set(uid, { spec: objects.get(uid)?.spec, ...object, metadata });
    if (type === "DELETED") objects.delete(uid);
    const all = [...objects.values()];
    return { job: all.find(({ kind }) => kind === "Job"), pods: all.filter(({ kind }) => kind === "Pod") };
  });
}

/** Where a recording ends. */
export const last = (name) => replay(name).at(-1);

/** A time so many minutes after a recording's Job was created. */
export const minutesInto = ({ job }, minutes) =>
  new Date(Date.parse(job.metadata.creationTimestamp) + minutes * 60_000);
