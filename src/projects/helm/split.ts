// A container in a list of values that no key for init containers can take over. Each Pod that has it from that list
// gets it from a key of its own instead, and a template that has no such key is given one.
import { structuredPatch } from "diff";
import { applyEdits, insert } from "../../base/edits.ts";
import { valueAt, type Path } from "../../base/json.ts";
import { pointer } from "../../base/patch.ts";
import { printable, quote } from "../../base/text.ts";
import type { Workload } from "../../workload/workload.ts";
import { lineBreakOf } from "../../yaml/text.ts";
import { namesOfItems, placeOf, type Change } from "../render/change.ts";
import { Refusal, workloadsIn } from "../render/project.ts";
import { shownPath, type Workspace } from "../render/workspace.ts";
import { templatePaths, type ChartRendering, type Trace } from "./chart.ts";
import { targetsOf, valuesListOf } from "./edit.ts";
import { moveEdits } from "./move.ts";
import { blockEndOf, podListsIn, type Entry } from "./pod-lists.ts";
import type { Chart } from "./run.ts";
import { linesOf } from "./template.ts";
import {
  assertNotOverridden,
  containerNamesAt,
  editValues,
  initKeysFor,
  operationToSet,
  patchValues,
  readValues,
  showKey,
  valuesUsedAround,
  type ValuesList,
} from "./values.ts";

/** A Pod that has the container from the list. */
interface User {
  readonly workload: Workload;
  readonly trace: Trace;
  readonly subchart: Path;
  /** Set if the container moves in this Pod. */
  readonly change?: Change;
}

const CONTAINERS_KEY = /containers?$|sidecars?$/i;
const NEW_KEYS = { moved: "nativeSidecars", kept: "sidecarContainers" };

const isSame = (a: Path, b: Path): boolean => pointer(a) === pointer(b);
const identityOf = ({ file, path }: ValuesList): string => file + pointer(path);

/** Tells `onStep` of each edit of a values file. The result is not verified. @throws Refusal */
export function splitValues(
  sets: readonly Chart[],
  rendering: ChartRendering,
  changes: readonly Change[],
  onStep: (step: string) => void,
): Workspace {
  let { workspace } = rendering;
  const done = new Set<string>();
  for (const { name, list, change } of targetsOf(rendering, changes)) {
    if (!list || !change.moved.includes(name) || done.has(identityOf(list) + name)) continue;
    done.add(identityOf(list) + name);
    const users = usersOf(rendering, changes, list, name);
    const byKey = new Map<string, { key: Path; user: User }>();
    for (const user of users) {
      const own = ownKeyOf(rendering, list, user);
      const key = own ?? [...list.path.slice(0, -1), user.change ? NEW_KEYS.moved : NEW_KEYS.kept];
      assertNotOverridden(sets, workspace, list, key);
      if (!own)
        workspace = workspace.with([[user.trace.template.path, withKey(rendering, workspace, list, name, user, key)]]);
      byKey.set(pointer(key), { key, user });
    }
    const places = [...byKey.values()];
    workspace = workspace.with([[list.file, withCopies(workspace, list, name, places)]]);
    onStep(
      `in ${printable(shownPath(list.file))}, take container ${quote(name)} out of ${showKey(list.path)}, and put it`,
    );
    for (const { key, user } of places)
      onStep(
        `  in ${showKey(key)}${neighbourIn(workspace, list.file, key, name)}, ${user.change ? "changed as above" : "as it is"}`,
      );
    for (const path of otherReadersOf(rendering, list, users))
      onStep(
        `  (${printable(shownPath(path))} reads ${showKey(list.path)} too: it needs its own copy once it is switched on)`,
      );
  }
  return workspace;
}

function usersOf(rendering: ChartRendering, changes: readonly Change[], list: ValuesList, name: string): User[] {
  return workloadsIn(rendering.documents).flatMap((workload) => {
    const found = placeOf(workload.spec, name) && valuesListOf(rendering, workload, name);
    if (!found || identityOf(found.list) !== identityOf(list)) return [];
    const trace = rendering.traceOf(workload, name);
    if (!trace) throw new Refusal(`no template shows where ${quote(name)} is printed`);
    const change = changes.find((it) => it.workload === workload && it.moved.includes(name));
    return [{ workload, trace, subchart: found.subchart, change }];
  });
}

/** The templates of a Pod's chart that read a key. */
function readersOf({ chart, workspace }: ChartRendering, key: Path, { subchart, trace }: User): string[] {
  const written = showKey(key.slice(subchart.length));
  const folder = trace.template.path.replace(/(?<=[\\/]templates[\\/])(?!.*[\\/]templates[\\/]).*/, "");
  const reads = (text: string): boolean =>
    Array.from(text.matchAll(/\.Values\.([\w.]+)/g)).some(([, path]) => path === written);
  return templatePaths(chart).filter((path) => path.startsWith(folder) && reads(workspace.read(path)));
}

const otherReadersOf = (rendering: ChartRendering, list: ValuesList, users: readonly User[]): string[] =>
  [...new Set(users.flatMap((user) => readersOf(rendering, list.path, user)))].filter(
    (path) => !users.some(({ trace }) => trace.template.path === path),
  );

/** A key for the list that the container belongs in, which only this Pod's template reads. */
function ownKeyOf(rendering: ChartRendering, list: ValuesList, user: User): Path | undefined {
  const { trace, subchart, change } = user;
  const keys = change
    ? initKeysFor(list, subchart, trace)
    : trace.entry.list.entries
        .filter(({ head }) => !head.literal)
        .flatMap((entry) => valuesUsedAround({ ...trace, entry }))
        .filter((key) => CONTAINERS_KEY.test(key.at(-1) ?? ""))
        .map((key) => [...subchart, ...key]);
  return keys.find((key) => {
    const [only, second] = readersOf(rendering, key, user);
    return !isSame(key, list.path) && only === trace.template.path && second === undefined;
  });
}

/** The template with lines that print a new key: after the old one, and from there moved as any container is. */
function withKey(
  rendering: ChartRendering,
  workspace: Workspace,
  list: ValuesList,
  name: string,
  { workload, trace: { template, entry }, subchart, change }: User,
  key: Path,
): string {
  const text = workspace.read(template.path);
  const lineBreak = lineBreakOf(text);
  const isRebound = entry.list.key.blocks.some(({ keyword }) => keyword === "range" || keyword === "with");
  const opener = `{{- with ${isRebound ? "$" : ""}.Values.${showKey(key.slice(subchart.length))} }}`;
  if (text.includes(opener)) return text;
  const isText = typeof valueAt(readValues(workspace, list.file).value, list.path) === "string";
  const isTemplated = /\btpl\b/.test(entry.head.text);
  const printed = isText ? (isTemplated ? "tpl . $" : ".") : isTemplated ? "tpl (toYaml .) $" : "toYaml .";
  const column = entry.list.dashColumn;
  const block = [opener, `{{- ${printed} | nindent ${column} }}`, "{{- end }}"]
    .map((line) => " ".repeat(column) + line + lineBreak)
    .join("");

  const parse = (written: string) => {
    const lines = linesOf(written);
    return { ...template, lines, lists: podListsIn(lines, template.definitions) };
  };
  const entriesOf = ({ lists }: typeof template): Entry[] => lists.flatMap(({ entries }) => entries);
  // An entry is found again by its text, since earlier edits have shifted the lines.
  const twinIn = (parsed: typeof template, wanted?: Entry): Entry | undefined => {
    const alike = (it: Entry): boolean => it.head.text === wanted?.head.text && it.list.name === wanted.list.name;
    return wanted && entriesOf(parsed).filter(alike)[entriesOf(template).filter(alike).indexOf(wanted)];
  };
  const old = twinIn(parse(text), entry);
  if (!old) throw new Refusal(`the entry that prints ${quote(name)} is gone`);
  const last = blockEndOf(old.lines.at(-1) ?? old.head, old.list.key.blocks);
  const added = applyEdits(text, [insert(last.end, /[\r\n]$/.test(last.text) ? block : lineBreak + block)]);
  if (!change) return added;

  const parsed = parse(added);
  const fresh = entriesOf(parsed).find(({ head }) => head.start > last.end);
  if (!fresh) throw new Refusal("the new key is in no list of containers");
  const next = change.order.slice(change.order.indexOf(name)).find((other) => !change.moved.includes(other));
  const ahead = twinIn(parsed, next === undefined ? undefined : rendering.traceOf(workload, next)?.entry);
  return applyEdits(added, moveEdits(parsed, fresh.list, [{ entry: fresh, text: fresh.head.text, ahead }], lineBreak));
}

/** The values file with the container gone from its list, and under each key as a move to that key would leave it. */
function withCopies(
  workspace: Workspace,
  list: ValuesList,
  name: string,
  places: readonly { key: Path; user: User }[],
): string {
  const { file } = list;
  const values = places.flatMap(({ key, user: { workload, change } }) => {
    const placement = change ?? { fields: new Map(), order: namesOfItems(workload.spec.containers) };
    const { value } = readValues(workspace.with([[file, editValues(workspace, list, name, placement, key)]]), file);
    return [key, list.path].map((path) => ({ path, value: valueAt(value, path) }));
  });
  let edited = workspace;
  for (const { path, value } of values)
    edited = edited.with([[file, patchValues(edited, file, (root) => [operationToSet(root, path, value)])]]);
  return edited.read(file);
}

/** Where a container stands in a list that holds others too. */
function neighbourIn(workspace: Workspace, file: string, key: Path, name: string): string {
  const names = containerNamesAt(readValues(workspace, file).value, key);
  const next = names[names.indexOf(name) + 1];
  return next !== undefined ? `, ahead of ${quote(next)}` : names.length > 1 ? ", at the end" : "";
}

/** The edits of templates as steps. Those of one file go from the bottom up, so that each line number holds. */
export function templateStepsOf(chart: Chart, before: Workspace, after: Workspace): string[] {
  const templates = templatePaths(chart).filter((path) => after.editedPaths.includes(path));
  return templates.flatMap((path) => {
    const [old, edited] = [before, after].map((it) => it.read(path).replace(/\r\n?/g, "\n")) as [string, string];
    const { hunks } = structuredPatch("", "", old, edited, "", "", { context: 0 });
    return hunks.toReversed().flatMap(({ oldStart, oldLines, lines }) => {
      const added = lines.filter((line) => line.startsWith("+")).map((line) => `  ${printable(line.slice(1))}`);
      const range = oldLines > 1 ? `lines ${oldStart} to ${oldStart + oldLines - 1}` : `line ${oldStart}`;
      const replacement = added.length > 0 ? `replace ${range} by:` : `remove ${range}`;
      return [
        `in ${printable(shownPath(path))}, ${oldLines > 0 ? replacement : `add above line ${oldStart}:`}`,
        ...added,
      ];
    });
  });
}
