// What the chart needs of config.schema.json, to refuse a config that the webhook and the CLI would refuse.
import { readFileSync } from "node:fs";
import { format, resolveConfig } from "prettier";

const urlOf = (path) => new URL(`../../${path}`, import.meta.url);
const read = (path) => readFileSync(urlOf(path), "utf8");
const formatted = async (text, path) => format(text, { ...(await resolveConfig(urlOf(path))), parser: "json" });

/** With no `$ref`, so that a template can walk it. */
function configSchema() {
  const { $schema, title, definitions, ...schema } = JSON.parse(read("config.schema.json"));
  const inlined = (key, value) =>
    key === "description" ? undefined : (definitions[value.$ref?.split("/").at(-1)] ?? value);
  return JSON.stringify(schema, inlined);
}

/** The generated files, by their path from the root of the project. A template may not read values.schema.json. */
export const CHART_FILES = {
  "manifests/chart/config.schema.json": (path) => formatted(configSchema(), path),
  "manifests/chart/values.schema.json"(path) {
    const [byHand] = read(path).split(/^ {2}"definitions":/m);
    return formatted(`${byHand}"definitions": {"config": ${configSchema()}}}`, path);
  },
};
