// Loading some 200 modules takes longer than checking a manifest: without this step, `check` on one file takes 1.6 times
// the CPU time. So after `tsc`, the modules of `check` and `fix` are replaced by bundles that hold the YAML and shell
// parsers. Everything else in `dist` stays as `tsc` wrote it.
import { chmodSync, readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";

const INLINED = ["yaml", "unbash"];

const licence = (name) => `/*! ${name}\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}*/`;

await build({
  input: { "commands/check/run": "src/commands/check/run.ts", "commands/fix/run": "src/commands/fix/run.ts" },
  // Not "node": that build of `yaml` cannot be trimmed, and reads process.env for every token.
  platform: "neutral",
  external: (id) => !id.startsWith(".") && !isAbsolute(id) && !INLINED.includes(id.split("/")[0]),
  output: {
    dir: "dist",
    chunkFileNames: "commands/bundled-[name].js",
    comments: { legal: true, jsdoc: false, annotation: false },
    banner: ({ moduleIds }) =>
      INLINED.filter((name) => moduleIds.some((id) => id.replaceAll("\\", "/").includes(`/node_modules/${name}/`)))
        .map(licence)
        .join("\n"),
  },
});

// npm sets this on install, but a link to the checkout must survive a rebuild.
chmodSync("dist/cli/main.js", 0o755);
