// The ESLint rule that keeps src/ in the layers of docs/architecture.md. It judges the file that an import resolves
// to, so the spelling of the path and the form of the import make no difference.
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { circles } from "./circles.js";

const SOURCE = join(import.meta.dirname, "../../src");

/** Stands for index.ts and the other files at the top of src/. */
const LIBRARY = "the library";

/** Each imports only from those before it. */
const PURE = [
  "base",
  "workload",
  "shell",
  "catalog",
  "detect",
  "convert",
  "rules",
  "unwrap",
  "inspection",
  "outcome",
  "admission",
  "yaml",
  "config",
  LIBRARY,
];
const ON_DISK = ["disk", "manifests", "projects"];
const LAYERS = [...PURE, ...ON_DISK, "kube", "certs", "server", "watcher", "commands", "cli"];

/** All that a pure layer may take from outside. A package belongs here only if it does no I/O. */
const PURE_PACKAGES = ["ajv", "diff", "fast-json-patch", "lru-cache", "unbash", "yaml", "node:path", "node:util"];
const NETWORK_PACKAGES = /^(node:(https?|http2|net|tls|dgram|dns)|fastify|@kubernetes\/client-node)($|\/)/;

/** Globals that need no import. Through `globalThis` and `global` the others could be reached by another name. */
const NETWORK_GLOBALS = ["fetch", "WebSocket", "EventSource", "globalThis", "global"];
const IO_GLOBALS = [...NETWORK_GLOBALS, "process", "console", "require", "setTimeout", "setInterval", "setImmediate"];

function placeOf(file) {
  const parts = relative(SOURCE, file).split(sep);
  const layer = parts.length === 1 ? LIBRARY : parts[0];
  return { path: parts.join("/"), layer };
}

function faultOfPackage({ layer }, specifier) {
  const name = isBuiltin(specifier) ? specifier.replace(/^(node:)?/, "node:") : specifier;
  if (name === "native-sidecars") return "Import the file itself, not the package's own name.";
  if (PURE.includes(layer) && !PURE_PACKAGES.includes(name))
    return `${layer} does no I/O, so it imports only ${PURE_PACKAGES.join(", ")}.`;
  return ON_DISK.includes(layer) && NETWORK_PACKAGES.test(name)
    ? `${layer} uses the disk, but not the network.`
    : undefined;
}

function faultOfFile(from, to) {
  // Data beside src/, such as the config's schema.
  if (to.layer === ".." && to.path.endsWith(".json")) return undefined;
  if (!LAYERS.slice(0, LAYERS.indexOf(from.layer) + 1).includes(to.layer))
    return `${from.layer} may not import ${to.layer}: each imports only from those before it in ${LAYERS.join(", ")}.`;
  return undefined;
}

function create(context) {
  const from = placeOf(context.filename);

  function faultOf({ type, source }) {
    const specifier = source.value;
    if (typeof specifier !== "string") return "Name what is imported in a plain string, so that it can be checked.";
    if (type === "ImportExpression" && PURE.includes(from.layer))
      return `${from.layer} does no I/O, and a dynamic import reads the disk.`;
    if (!specifier.startsWith(".")) return faultOfPackage(from, specifier);
    return faultOfFile(from, placeOf(resolve(dirname(context.filename), specifier)));
  }

  return {
    "ImportDeclaration, ImportExpression, TSImportType, ExportAllDeclaration, ExportNamedDeclaration[source]"(node) {
      const message = faultOf(node);
      if (message) context.report({ node, message });
    },
    Program(node) {
      if (!LAYERS.includes(from.layer)) context.report({ node, message: `Add ${from.layer} to the layers.` });
    },
  };
}

const refusing = (names, message) => ({
  "no-restricted-globals": ["error", ...names.map((name) => ({ name, message }))],
});

export const layers = [
  {
    files: ["src/**/*.ts"],
    plugins: { project: { rules: { layers: { create }, circles } } },
    rules: { "project/layers": "error", "project/circles": "error" },
  },
  {
    files: PURE.map((layer) => (layer === LIBRARY ? "src/*.ts" : `src/${layer}/**/*.ts`)),
    rules: refusing(IO_GLOBALS, "This layer does no I/O."),
  },
  {
    files: ON_DISK.map((layer) => `src/${layer}/**/*.ts`),
    rules: refusing(NETWORK_GLOBALS, "This layer uses the disk, but not the network."),
  },
];
