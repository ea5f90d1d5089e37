// The text of a config, read into a `Config` or the line of its first mistake.
import type { Config } from "../detect/scope/config.ts";
import { quote } from "../base/text.ts";
import { SourceError } from "../yaml/source-error.ts";
import { parseDocument, type Document } from "../yaml/document.ts";
import { locate } from "../yaml/locate.ts";
import { lineAt, splitDocuments } from "../yaml/split.ts";
import { isFault, validateConfig, type Level } from "./validate.ts";

/**
 * The most that a namespace's config may hold, as text and with its aliases expanded. Every replica keeps all such
 * configs.
 */
export const MAX_NAMESPACE_CONFIG_BYTES = 32 * 1024;
const TOO_LARGE = `it is over the limit of ${MAX_NAMESPACE_CONFIG_BYTES / 1024} KiB`;

export interface ConfigMistake {
  readonly line: number;
  readonly message: string;
}

export const isMistake = (parsed: Config | ConfigMistake): parsed is ConfigMistake => "line" in parsed;

export function parseConfig(text: string, level: Level): Config | ConfigMistake {
  if (level === "namespace" && Buffer.byteLength(text) > MAX_NAMESPACE_CONFIG_BYTES) {
    const allowed = Buffer.from(text).toString("utf8", 0, MAX_NAMESPACE_CONFIG_BYTES);
    return { line: allowed.split("\n").length, message: TOO_LARGE };
  }
  return readSingleDocument(text, (document) => validated(document, level));
}

/** `read` may throw a SourceError. A text with no document is an empty config. */
export function readSingleDocument(text: string, read: (document: Document) => Config): Config | ConfigMistake {
  let config: Config | undefined;
  for (const chunk of splitDocuments(text)) {
    try {
      const document = parseDocument(chunk);
      if (document.value === null) continue;
      if (config) throw new SourceError("a config has one document only", 0);
      config = read(document);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      return { line: lineAt(chunk, error.offset), message: error.message };
    }
  }
  return config ?? {};
}

/** @throws SourceError */
export function validated(document: Document, level: Level): Config {
  const [duplicate] = document.duplicates;
  if (duplicate) {
    const first = lineAt(document, duplicate.ignored);
    throw new SourceError(`${quote(duplicate.key)} is already set on line ${first}`, duplicate.used);
  }
  const { value, targets } = document;
  if (level === "namespace" && targets.size > 0 && JSON.stringify(value).length > MAX_NAMESPACE_CONFIG_BYTES)
    throw new SourceError(`with its aliases expanded, ${TOO_LARGE}`, 0);
  const checked = validateConfig(value, level);
  if (isFault(checked)) throw new SourceError(checked.message, locate(document, checked.path).offset);
  return checked;
}
