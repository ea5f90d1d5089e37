// Checks a value against config.schema.json, and words the first mistake.
import { Ajv, type DefinedError, type ValidateFunction } from "ajv";
import schema from "../../config.schema.json" with { type: "json" };
import { isList, showPath, valueAt, withValue, type Path } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { Config } from "../detect/scope/config.ts";

const { $schema, helpers, work } = schema.properties;

const withEntriesByCommand = (list: typeof work) =>
  withValue(list, ["items", "anyOf"], [...list.items.anyOf, { required: ["command"] }, { required: ["args"] }]);

/** The keys that a config may have, by where it comes from. */
const KEYS = {
  cluster: schema.properties,
  namespace: { $schema, helpers, work },
  // The library's `Config` type has always allowed these two things, which a file does not.
  library: {
    ...schema.properties,
    helpers: withEntriesByCommand(helpers),
    work: withEntriesByCommand(work),
    annotationsOnly: { type: "boolean" },
  },
};

export type Level = keyof typeof KEYS;

export interface Fault {
  /** Leads to the wrong value, or to the unknown key. */
  readonly path: Path;
  /** Completes "PATH must be". */
  readonly expected: string;
  /** A whole sentence, for the author of a file. */
  readonly message: string;
}

export const isFault = (checked: Config | Fault): checked is Fault => "expected" in checked;

const validators: Partial<Record<Level, ValidateFunction<Config>>> = {};

function compile(level: Level): ValidateFunction<Config> {
  const ajv = new Ajv({ allErrors: true, verbose: true, meta: false, validateSchema: false });
  return ajv.compile<Config>({ ...schema, properties: KEYS[level] });
}

/** The given value is never changed. */
export function validateConfig(value: unknown, level: Level): Config | Fault {
  const validate = (validators[level] ??= compile(level));
  if (validate(value)) return withoutEmptySections({ ...value, rules: value.rules && withOffAsText(value.rules) });
  const errors = (validate.errors as DefinedError[]).filter(({ schemaPath }) => !schemaPath.includes("/anyOf/"));
  // A misspelt key is reported both as unknown and as missing. The first of these helps the user more.
  const error = errors.find(({ keyword }) => keyword === "additionalProperties") ?? (errors[0] as DefinedError);
  return faultOf(error, pathOf(value, error.instancePath));
}

/** A section whose entries are all commented out is null. */
const withoutEmptySections = (config: object): Config =>
  Object.fromEntries(Object.entries(config).filter(([, section]) => section != null));

/** YAML 1.1 reads an unquoted `off` as false. */
const withOffAsText = (rules: object): Config["rules"] =>
  Object.fromEntries(Object.entries(rules).map(([id, severity]) => [id, severity === false ? "off" : severity]));

function pathOf(root: unknown, pointer: string): Path {
  const path: (string | number)[] = [];
  for (const key of pointer.split("/").slice(1)) path.push(isList(valueAt(root, path)) ? Number(key) : key);
  return path;
}

function faultOf(error: DefinedError, path: Path): Fault {
  const subject = showPath(path) || "the config";
  if (error.keyword === "additionalProperties") {
    const key = error.params.additionalProperty;
    const known = Object.keys(error.parentSchema?.properties as object).filter((name) => name !== "$schema");
    const message = `${subject} has the unknown key ${quote(key)}; the keys are ${known.join(", ")}`;
    return { path: [...path, key], expected: `one of the keys ${known.join(", ")}`, message };
  }
  const missing = missingKeys(error);
  if (missing) return { path, expected: `a map with ${missing}`, message: `${subject} needs ${missing}` };
  const expected = expectedBy(error);
  return { path, expected, message: `${subject} must be ${expected}` };
}

function missingKeys(error: DefinedError): string | undefined {
  if (error.keyword === "required") return `the key ${error.params.missingProperty}`;
  if (error.keyword !== "anyOf") return undefined;
  return `one of ${(error.schema as { required: string[] }[]).flatMap(({ required }) => required).join(", ")}`;
}

const TYPE_NAMES: Record<string, string> = {
  array: "a list",
  object: "a map",
  string: "text",
  integer: "a whole number",
  boolean: "true or false",
};

function expectedBy(error: DefinedError): string {
  switch (error.keyword) {
    case "enum":
      return `one of ${error.params.allowedValues.filter((value) => value !== false).join(", ")}`;
    case "type": {
      const [type = ""] = [error.params.type].flat();
      return TYPE_NAMES[type] ?? type;
    }
    case "pattern":
      return String(error.parentSchema?.title);
    case "minimum":
      return `at least ${error.params.limit}`;
    case "minLength":
      return "text that is not empty";
    case "minItems":
      return "a list that is not empty";
    default:
      return "as config.schema.json describes it";
  }
}
