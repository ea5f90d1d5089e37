import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES } from "../scripts/docs/pages.js";
import { RULES } from "../src/rules/rules.ts";

const root = join(import.meta.dirname, "..");
const read = (path) => readFileSync(join(root, path), "utf8");
const filesIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true })
    .map((name) => `${folder}/${name}`)
    .filter((path) => statSync(join(root, path)).isFile());
const docs = filesIn("docs");

test.each(Object.keys(PAGES))("%s is what `npm run docs` writes", (path) => expect(read(path)).toBe(PAGES[path]()));

test("a rule's id is its file name, and a case shows it", () => {
  const cases = ["test/cases", "test/cases-cure"].flatMap((folder) =>
    readdirSync(join(root, folder)).map((name) => read(`${folder}/${name}`)),
  );
  for (const { id } of RULES) {
    expect(read(`src/rules/${id}.ts`)).toContain(`id: "${id}"`);
    expect(
      cases.some((text) => text.includes(id)),
      id,
    ).toBe(true);
  }
});

test("the README lists every page", () => {
  for (const path of docs) expect(read("README.md")).toContain(`(${path})`);
});

test("the guides' tests run every command that a guide shows, except Docker's", () => {
  const notRun = filesIn("docs/guides").flatMap((page) => read(page).match(/(?<=^```(sh|bash|shell)\n)[^`]*/gm) ?? []);
  expect(notRun.join("").replace(/^docker .*\n/gm, "")).toBe("");
});

const withoutCode = (text) => text.replace(/^ *```[^]*?^ *```/gm, "");

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (text) =>
  [...withoutCode(text).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const exists = (path, anchor) => existsSync(join(root, path)) && (!anchor || anchorsOf(read(path)).includes(anchor));

test.each(["README.md", "certs/README.md", ...docs])("the links of %s lead somewhere", (page) => {
  const links = [...withoutCode(read(page)).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, file, anchor]) => !exists(file ? join(dirname(page), file) : page, anchor));
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("each page that the code, the chart or a test names exists", () => {
  const files = ["src", "manifests", "scripts", "helm-plugin", "bench", "examples", "test"]
    .flatMap(filesIn)
    // These cite the manuals of other projects.
    .filter((path) => !path.startsWith("src/catalog/entries/") && !/^test\/cases|node_modules/.test(path));
  const mentions = [...files, "action.yml"].flatMap((file) =>
    [...read(file).matchAll(/(?<![\w/-])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, path, anchor]) => ({
      file,
      path,
      anchor,
    })),
  );
  expect(mentions).not.toEqual([]);
  expect(mentions.filter(({ path, anchor }) => !exists(path, anchor))).toEqual([]);
});
