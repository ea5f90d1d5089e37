// A folder holds other files than manifests: other tools' templates, JSON with comments, and what a chart includes.
import { isInChart } from "./templates.ts";

/** A key at the start of a line, or in brackets. One in a comment or a sentence does not count. */
const keyPattern = (key: string): RegExp => new RegExp(`(?:^|[{,])[ \\t\\uFEFF-]*["']?${key}["']?\\s*:`, "m");
const KEYS = ["apiVersion", "kind"].map(keyPattern);

export const looksLikeKubernetes = (text: string): boolean => KEYS.every((key) => key.test(text));

/** Whether a file is passed over if it does not parse. */
export const needNotParse = ({ file, text, found }: { file: string; text: string; found: boolean }): boolean =>
  found && (!looksLikeKubernetes(text) || isInChart(file));
