import { catalogPage } from "./catalog.js";
import { controllersPage } from "./controllers.js";
import { rulesPage } from "./rules.js";

/** The generated pages, by their path from the root of the project. */
export const PAGES = {
  "docs/reference/catalog.md": catalogPage,
  "docs/reference/controllers.md": controllersPage,
  "docs/reference/rules.md": rulesPage,
};
