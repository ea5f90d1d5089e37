// A sidecar starts before the work, and the work waits for it. These helpers would fail there, or never come up.
import { quote } from "../../base/text.ts";
import type { Pod } from "../model/pod.ts";
import { commandTextOf, type Process } from "../model/process.ts";
import { onVolume, resolvePath } from "../model/volumes.ts";
import type { MoveBlocker } from "../blockers.ts";
import { readsWorkFile } from "./needed-files.ts";
import { startGateOf } from "./start-gates.ts";

type Check = (process: Process, pod: Pod) => MoveBlocker | undefined;

const followsMissingFile: Check = (process, pod) => {
  const { behaviour } = process;
  const created = new Set<string>();
  for (const file of behaviour.files) {
    if (file.use === "write" || file.use === "test") created.add(file.path);
    if (!file.use.startsWith("follow")) continue;
    if (/[*?]/.test(file.path)) {
      const reason = `started first, its pattern ${quote(file.path)} would match no file`;
      return { kind: "follows-pattern", reason };
    }
    if (file.use === "follow-name" || created.has(file.path)) continue;
    const shared = onVolume(file.path, process, behaviour);
    const located = resolvePath(file.path, process, behaviour) !== undefined;
    if (shared ? pod.isShared(shared.volume, process) && !pod.isPrepared(shared.id) : !located) {
      const reason = `started first, tail -f would fail on ${quote(file.path)}, which the work may not have created`;
      return { kind: "follows-missing-file", reason };
    }
  }
  return undefined;
};

/** The fields of a Pod that list only its regular containers. */
const REGULAR_ONLY = /(?<!init_?)container_?statuses|spec\.containers\b/i;
/** Each reader is compared with every helper. */
const MAX_READERS = 8;
const OWN_POD = /HOSTNAME|hostname|POD_?NAME/;

const statusReaders = (pod: Pod) =>
  pod.regular
    .flatMap((reader) => {
      const text = commandTextOf(reader.container);
      return REGULAR_ONLY.test(text) && !/init_?container/i.test(text) ? { reader, text } : [];
    })
    .slice(0, MAX_READERS);

const isLookedFor: Check = (process, pod) => {
  const { name } = process.container;
  const namesIt = (text: string) => [`"${name}"`, `'${name}'`, `"${name}\\"`].some((quoted) => text.includes(quoted));
  const found = pod
    .once(statusReaders)
    .find(({ reader, text }) => reader !== process && (OWN_POD.test(text) || namesIt(text)));
  if (!found) return undefined;
  const reason = `${quote(found.reader.container.name)} may look for it in the Pod's containers or containerStatuses, where no sidecar is listed`;
  return { kind: "looked-for", reason };
};

export const moveBlockerOf: Check = (process, pod) =>
  followsMissingFile(process, pod) ??
  readsWorkFile(process, pod) ??
  startGateOf(process, pod) ??
  isLookedFor(process, pod);
