import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { RELEASES } from "./build.js";

export const recordedPath = (release, name) => join(import.meta.dirname, "../recorded", release, name);

export const recorded = (release, name) => JSON.parse(readFileSync(recordedPath(release, `${name}.json`), "utf8"));

/** For what only later releases store. */
export const releasesWith = (name) => RELEASES.filter((release) => existsSync(recordedPath(release, `${name}.json`)));

/** Each as the release stored it (`converted`), and as the same apply was stored with no webhook (`twin`). */
export const convertedCronJobs = (release) => recorded(release, "cronjobs");
