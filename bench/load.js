// What the benchmarks share: wrk, a scratch folder, and the memory of a process. Linux only.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export const read = (file) => readFileSync(join(import.meta.dirname, file), "utf8");

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const machine = () => `${availableParallelism()} cores of ${cpus()[0].model}, Node.js ${process.version}`;

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** In MiB: `VmRSS` is the resident memory now, and `VmHWM` its peak. */
export const memoryOf = (pid, field) =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

/** review.json with its own uid and name for every request, and with this script for its work if one is given. */
export function sampleReview(script) {
  const review = JSON.parse(read("review.json"));
  const { request } = review;
  request.uid = `${request.uid.slice(0, -12)}@@`;
  request.name = request.object.metadata.name = "migrate-@@";
  if (script) request.object.spec.template.spec.containers[0].command = ["bash", "-c", script];
  return review;
}

/** Sends the reviews in turn over 16 TLS connections. It throws unless every answer holds the `expected` text. */
export async function load({ folder, port, path, reviews, expected, seconds }) {
  const file = join(folder, "reviews.jsonl");
  writeFileSync(file, reviews.map((review) => JSON.stringify(review)).join("\n"));
  const flags = ["-t1", "-c16", `-d${seconds}s`, "--timeout=10s", "-s", join(import.meta.dirname, "review.lua")];
  const { stdout } = await promisify(execFile)("wrk", [
    ...flags,
    `https://127.0.0.1:${port}${path}`,
    "--",
    file,
    expected,
  ]);
  const result = JSON.parse(stdout.trim().split("\n").at(-1));
  if (result.failed > 0 || result.requests === 0)
    throw new Error(`${result.failed} of ${result.requests} requests to ${path} failed`);
  return result;
}
