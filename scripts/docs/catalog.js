import { FAMILIES } from "../../dist/catalog/entries.js";

const INTRODUCTION = `# Catalog

<!-- Generated from src/catalog by \`npm run docs\`. -->

A container is a known helper when it runs one of these programs in a form that never exits. Its image alone proves nothing: \`postgres\` is a helper, and \`postgres\` running \`pg_dump\` is work. For anything not listed, use the \`native-sidecars/helpers\` annotation or the config file.

## Images

A container with no \`command\` runs its image's entrypoint, so the image says which program gets the \`args\`. Tags, digests, registry hosts and ports make no difference unless an entry says so.

| Image | Result |
|---|---|
| \`postgres:17\`, \`public.ecr.aws/docker/library/postgres\`, \`mirror.example.com/postgres\` | PostgreSQL: a name with no owner counts on Docker Hub and straight below a recognisable mirror |
| \`registry.example.com/cache/bitnami/redis\` | Redis: an owner and a name count behind any prefix |
| \`registry.example.com/team/fluent-bit\` | Fluent Bit: a distinctive name, shown as \`*/fluent-bit\`, counts under any owner |
| \`registry.example.com/team/postgres\` | a suspect: it may be anybody's backup image |
| the same with \`containerPort: 5432\` | PostgreSQL: it declares the program's port. One of the program's **Signs** does as well |
| \`registry.example.com/team/redis:7-alpine\` | Redis: an entry marked **Copies** counts under any owner with a tag like its own and the variables shown, unless the name has a word such as \`backup\` |
| \`postgres-backup\` | no match |

An image marked **Unconfirmed** is a suspect too, unless it has such a port or sign.

## Programs

A program in \`command\` or in a shell script counts in the entry's own images. In any other image it counts when it is found on the \`PATH\`, is in a system folder or its package's \`bin\`, or is given one of its **Signs**. So \`/scripts/postgres\` is only a suspect. A program marked † has a name that other software shares, and needs its own image or a sign.

- **Serves** lists the forms that never exit. \`*\` stands for any text, \`...\` for further operands, \`$NAME\` for a variable and \`$*\` for any \`envFrom\`. Other flags are allowed.
- **Exits** lists what makes such a form end or fork. Help and version flags always do, and so does any other subcommand.
- **Suspect** says when a serving form is not certain. It is also uncertain when a variable could hide one of the exits (in the arguments, in \`valueFrom\`, or in \`envFrom\` where that is marked), or when a word after an unknown flag could be the real subcommand.
- A suspect is never moved. ‡ marks a doubt under which the program would exit soon. If all its doubts are marked so, it may be finished once it has outlived the work by \`afterSeconds\`.
- A Vault or OpenBao agent that no injector added stays a suspect, and is not finished. Its config is not in the manifest, and may run a command such as a snapshot, even in its own image. Name it in \`native-sidecars/helpers\` or the config.
- **Own work** goes on after the Pod's work. Such a helper is neither moved nor finished.
- **Publishes** marks a tunnel for clients outside the cluster, and **Server** a form whose role is \`server\`. A server that *holds* data or models loads them as it starts. [Verdicts](verdicts.md) says what follows from each.
- **Ports** are the defaults, which flags and variables may change; "local" means loopback. **Ready** is the check for a startup probe.

The sources confirm each serving form. They were read, and the images were not run. An entry with no source is at most a suspect.`;

const code = (text) => `\`${text}\``;
const list = (items) => items.map(code).join(", ");
const lines = (items) => items.filter(Boolean).join("<br>");
const labelled = (label, text) => text && `**${label}** ${text}`;
const row = (cells) => `| ${cells.join(" | ")} |`;

const condition = ({ when, unless }) => [when && `with ${list(when)}`, unless && `without ${list(unless)}`];
const joined = (parts) => parts.filter(Boolean).join(" and ");

function imagesOf({ images = [], distinctive = [], unconfirmed = [], tags = [], copies }) {
  return lines([
    list([...images, ...distinctive.map((name) => `*/${name}`)]),
    labelled("Tags", list(tags)),
    labelled("Copies", copies && (joined(condition(copies)) || "by tag")),
    labelled("Unconfirmed", list(unconfirmed)),
  ]);
}

function servingForms({ names = [], localNames = [], modules = [], serves = [""] }) {
  const commands = [...names, ...modules.map((name) => `python -m ${name}`)].map(code);
  const subject = [...commands, ...localNames.map((name) => `${code(name)}†`)].join(", ") || "the entrypoint";
  if (serves.length === 0) return `**Never serves** ${subject}`;
  if (serves.every((form) => form === "" || form === "...")) return `**Serves** ${subject}`;
  return `**Serves** ${subject} with ${serves.map((form) => (form ? code(form) : "no subcommand")).join(" or ")}`;
}

function exitVariable({ name, values, unless, common }) {
  const setting = values?.map((value) => code(`${name}=${value}`)).join(", ") ?? code(name);
  return `${setting}${unless?.[0] ? ` other than ${list(unless)}` : ""}${common ? " (also `envFrom`)" : ""}`;
}

function doubt(one) {
  const conditions = joined([...condition(one), one.outcome === "forks" && "when a script goes on after it"]);
  return `${conditions || "always"}: ${one.because}${one.outcome ? "‡" : ""}`;
}

function doubtsOf({ doubts = [], runsCommands, configMayEnd, brief }) {
  return [
    ...doubts.map(doubt),
    runsCommands && "in another's image: its config can run a command",
    configMayEnd && "as an init container with a volume: a file there can make it exit",
    brief && `${joined(["when an exit may be hidden", ...condition(brief)])}‡`,
  ]
    .filter(Boolean)
    .join("; ");
}

const portOf = ({ port, loopback }) =>
  `${[port ?? "as given"].flat().join(" or ")}${loopback === true ? " local" : ""}`;

function checkOf({ command, path, needs = [] }) {
  const added = needs.length > 0 ? `, adding ${list(needs.map(([flag]) => flag))}` : "";
  return `${code(command?.join(" ") ?? `GET ${path}`)}${added}`;
}

function programOf(program) {
  const { exits = [], exitVariables = [], signs = [], ownWork = [], listens = [], check, quit } = program;
  return lines([
    servingForms(program),
    labelled("Signs", list(signs)),
    labelled("Exits", [...exits.map(code), ...exitVariables.map(exitVariable)].join(", ")),
    labelled("Suspect", doubtsOf(program)),
    labelled("Own work", ownWork.map((work) => `${joined(condition(work)) || "always"}: it ${work.does}`).join("; ")),
    labelled("Publishes", program.publishes && (joined(condition(program.publishes)) || "always")),
    labelled("Server", program.isServer && joined(condition(program.isServer))),
    labelled("Ports", [...new Set(listens.map(portOf))].join(", ")),
    labelled("Ready", check && checkOf(check)),
    labelled("Quit switch", quit && list([...quit.flags, ...(quit.variables ?? [])])),
  ]);
}

function sourceOf(source) {
  const [repository, path] = source.split(" ");
  return path ? `[${repository}](https://github.com/${repository}) ${code(path)}` : code(source);
}

const entryRow = (entry) =>
  row([
    lines([entry.title, code(entry.id)]),
    lines([entry.role, entry.holds && `holds ${entry.holds}`]),
    imagesOf(entry),
    lines([...entry.run.map(programOf), labelled("Clients", list(entry.clients ?? []))]),
  ]);

const table = (headings, rows) => [row(headings), `|${"---|".repeat(headings.length)}`, ...rows].join("\n");

/** The text of docs/reference/catalog.md. */
export function catalogPage() {
  const families = Object.entries(FAMILIES).map(
    ([heading, entries]) =>
      `## ${heading}\n\n${table(["Helper", "Role", "Images", "Programs"], entries.map(entryRow))}`,
  );
  const sources = Object.values(FAMILIES)
    .flat()
    .filter((entry) => entry.sources.length > 0)
    .map((entry) => row([code(entry.id), lines(entry.sources.map(sourceOf))]));
  return `${[INTRODUCTION, ...families, "## Sources", table(["Helper", "Read in"], sources)].join("\n\n")}\n`;
}
