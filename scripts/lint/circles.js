// The ESLint rule that forbids imports that run in a circle through a folder, at any depth of src/.
//
// The parts of a folder are its subfolders, each as a whole, and its own files. So `catalog/entries/` may import
// `catalog/entry.ts` and be imported by `catalog/entries.ts`: the three parts still stand in an order.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import ts from "typescript";

const SOURCE = join(import.meta.dirname, "../../src");

const segmentsOf = (file) => relative(SOURCE, file).split(sep);
const isFolder = (part) => !part.endsWith(".ts");

/** ESLint shows a rule one file at a time, so the others are read from disk, and again once they have changed. */
const scanned = new Map();

function importsOf(file) {
  const { mtimeMs } = statSync(file);
  if (scanned.get(file)?.mtimeMs !== mtimeMs) {
    const specifiers = ts.preProcessFile(readFileSync(file, "utf8")).importedFiles.map(({ fileName }) => fileName);
    const files = specifiers.filter((it) => it.startsWith(".")).map((it) => resolve(dirname(file), it));
    scanned.set(file, { mtimeMs, files });
  }
  return scanned.get(file).files;
}

/** For each part of a folder, the other parts that it imports, each with a file that does so. */
function importsWithin(folder) {
  const partOf = (file) => relative(folder, file).split(sep)[0];
  const graph = new Map();
  for (const name of readdirSync(folder, { recursive: true })) {
    if (!name.endsWith(".ts")) continue;
    const file = join(folder, name);
    const imported = graph.get(partOf(file)) ?? new Map();
    graph.set(partOf(file), imported);
    for (const target of importsOf(file))
      if (![partOf(file), ".."].includes(partOf(target))) imported.set(partOf(target), name.replaceAll(sep, "/"));
  }
  return graph;
}

/** The shortest chain of imports from one part to another. */
function chain(graph, from, to) {
  const chains = new Map([[from, []]]);
  for (const [part, steps] of chains)
    for (const [next, file] of graph.get(part) ?? [])
      if (!chains.has(next)) chains.set(next, [...steps, { file, imports: next }]);
  return chains.get(to);
}

function create(context) {
  const own = segmentsOf(context.filename);
  const graphs = new Map();

  function check(node) {
    const specifier = node.source.value;
    if (typeof specifier !== "string" || !specifier.startsWith(".")) return;
    const target = segmentsOf(resolve(dirname(context.filename), specifier));
    const depth = own.findIndex((segment, index) => segment !== target[index]);
    // The parts of src/ itself are the layers, which have a fixed order and a rule of their own.
    if (depth <= 0 || ![own[depth], target[depth]].some(isFolder)) return;
    const folder = own.slice(0, depth).join("/");
    if (!graphs.has(folder)) graphs.set(folder, importsWithin(join(SOURCE, folder)));
    const back = chain(graphs.get(folder), target[depth], own[depth]);
    if (!back) return;
    const steps = back.map(({ file, imports }) => `${file} imports ${imports}`).join(", and ");
    context.report({ node, message: `This import closes a circle in ${folder}/: ${steps}.` });
  }

  return {
    "ImportDeclaration, ImportExpression, TSImportType, ExportAllDeclaration, ExportNamedDeclaration[source]": check,
  };
}

export const circles = { create };
