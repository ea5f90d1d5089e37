import { writeFileSync } from "node:fs";
import { CHART_FILES } from "./files.js";

for (const [path, render] of Object.entries(CHART_FILES))
  writeFileSync(new URL(`../../${path}`, import.meta.url), await render(path));
