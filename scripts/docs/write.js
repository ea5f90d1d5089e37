import { writeFileSync } from "node:fs";
import { PAGES } from "./pages.js";

for (const [path, render] of Object.entries(PAGES)) writeFileSync(new URL(`../../${path}`, import.meta.url), render());
