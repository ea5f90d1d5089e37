import { Ajv, type DefinedError, type ValidateFunction } from "ajv";
import schema from "../../config.schema.json" with { type: "json" };
import type { Config } from "../detect/scope/config.ts";
import { isList, showPath, valueAt, type Path } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { SourceError } from "../yaml/source-error.ts";
import { parseDocument, type Document } from "../yaml/document.ts";
import { locate } from "../yaml/locate.ts";
import { lineAt, splitDocuments } from "../yaml/split.ts";

/**
 * The most that a namespace's config may hold, as text and with its aliases expanded. Every replica keeps all such
 * configs.
 */
export const MAX_NAMESPACE_CONFIG_BYTES = 32 * 1024;
const TOO_LARGE = `it is over the limit of ${MAX_NAMESPACE_CONFIG_BYTES / 1024} KiB`;

/** A namespace's config may only name helpers and work. */
type Level = "cluster" | "namespace";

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
  let config: Config | undefined;
  for (const chunk of splitDocuments(text)) {
    try {
      const document = parseDocument(chunk);
      if (document.value === null) continue;
      if (config) throw new SourceError("a config has one document only", 0);
      config = validated(document, level);
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      return { line: lineAt(chunk, error.offset), message: error.message };
    }
  }
  return config ?? {};
}

const validators: Partial<Record<Level, ValidateFunction<Config>>> = {};

function compile(level: Level): ValidateFunction<Config> {
  const { $schema, helpers, work } = schema.properties;
  const ajv = new Ajv({ allErrors: true, verbose: true, meta: false, validateSchema: false });
  return ajv.compile<Config>(level === "cluster" ? schema : { ...schema, properties: { $schema, helpers, work } });
}

function validated(document: Document, level: Level): Config {
  const [duplicate] = document.duplicates;
  if (duplicate) {
    const first = lineAt(document, duplicate.ignored);
    throw new SourceError(`${quote(duplicate.key)} is already set on line ${first}`, duplicate.used);
  }
  const { value, targets } = document;
  if (level === "namespace" && targets.size > 0 && JSON.stringify(value).length > MAX_NAMESPACE_CONFIG_BYTES)
    throw new SourceError(`with its aliases expanded, ${TOO_LARGE}`, 0);
  const validate = (validators[level] ??= compile(level));
  if (validate(value)) return withoutEmptySections({ ...value, rules: value.rules && withOffAsText(value.rules) });
  const errors = (validate.errors as DefinedError[]).filter(({ schemaPath }) => !schemaPath.includes("/anyOf/"));
  // A misspelt key is reported both as unknown and as missing. The first of these helps the user more.
  const error = errors.find(({ keyword }) => keyword === "additionalProperties") ?? (errors[0] as DefinedError);
  const path = pathOf(value, error.instancePath);
  const culprit = error.keyword === "additionalProperties" ? [...path, error.params.additionalProperty] : path;
  throw new SourceError(`${showPath(path) || "the config"} ${explain(error)}`, locate(document, culprit).offset);
}

/** A section whose entries are all commented out is null. */
const withoutEmptySections = (config: object): Config =>
  Object.fromEntries(Object.entries(config).filter(([, section]) => section !== null));

/** YAML 1.1 reads an unquoted `off` as false. */
const withOffAsText = (rules: object): Config["rules"] =>
  Object.fromEntries(Object.entries(rules).map(([id, severity]) => [id, severity === false ? "off" : severity]));

function pathOf(root: unknown, pointer: string): Path {
  const path: (string | number)[] = [];
  for (const key of pointer.split("/").slice(1)) path.push(isList(valueAt(root, path)) ? Number(key) : key);
  return path;
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  object: "a map",
  string: "text",
  boolean: "true or false",
};

function explain(error: DefinedError): string {
  switch (error.keyword) {
    case "additionalProperties": {
      const known = Object.keys(error.parentSchema?.properties as object).filter((key) => key !== "$schema");
      return `has the unknown key ${quote(error.params.additionalProperty)}; the keys are ${known.join(", ")}`;
    }
    case "enum":
      return `must be one of ${error.params.allowedValues.filter((value) => value !== false).join(", ")}`;
    case "anyOf":
      return `needs one of ${(error.schema as { required: string[] }[]).flatMap(({ required }) => required).join(", ")}`;
    case "required":
      return `needs the key ${error.params.missingProperty}`;
    case "type": {
      const [type = ""] = [error.params.type].flat();
      return `must be ${TYPE_NAMES[type] ?? type}`;
    }
    case "pattern":
      return `must be ${String(error.parentSchema?.title)}`;
    default:
      return error.message ?? "is not valid";
  }
}
