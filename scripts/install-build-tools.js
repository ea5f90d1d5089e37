// `npm install --global` from a git URL, which is how pre-commit installs a hook, builds the clone without first
// installing its devDependencies.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

if (process.env.npm_config_global === "true" && !existsSync("node_modules/typescript")) {
  const flags = ["--global=false", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync(process.execPath, [process.env.npm_execpath, "ci", ...flags], { stdio: "inherit" });
}
