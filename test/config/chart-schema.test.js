import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CHART_FILES } from "../../scripts/chart-schema/files.js";

test.each(Object.keys(CHART_FILES))("%s is what `npm run docs` makes of config.schema.json", async (path) => {
  expect(readFileSync(new URL(`../../${path}`, import.meta.url), "utf8")).toBe(await CHART_FILES[path](path));
});
