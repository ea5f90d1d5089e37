import { RULES } from "../../dist/rules/rules.js";

const INTRODUCTION = `# Rules

<!-- Generated from src/rules by \`npm run docs\`. -->

The webhook, \`check\` and the library apply the same rules. An error fails \`check\`, and in the cluster it [may reject the object](modes.md#what-is-rejected). The [config file](config.md#rules) can change a severity. One mistake gives one error.
`;

export const rulesPage = () =>
  [
    INTRODUCTION,
    "| Rule | Severity | Finds |",
    "|---|---|---|",
    ...RULES.map(({ id, severity, summary }) => `| [\`${id}\`](#${id}) | ${severity} | ${summary} |`),
    ...RULES.map(({ id, explanation }) => `\n## ${id}\n\n${explanation}`),
    "",
  ].join("\n");
