// A server exits if its config or key is missing, and the work behind it would then never start.
import { quote } from "../../base/text.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { lastActs, MAX_FILES, onVolume, volumeFiles } from "../model/volumes.ts";
import type { MoveBlocker } from "../blockers.ts";

/** A flag, a variable or a folder that is named for what a program reads when it starts. */
const INPUT_NAME = /conf|cfg|cred|secret|token|passw|key|cert|tls|mappings|^-[cfi]$/i;
const INPUT_FILE =
  /\.(conf|cfg|config|ini|toml|ya?ml|json|hcl|xml|properties|env|pem|crt|key|p12|jks|ovpn|keytab|alloy|py|js|sh)$/;
const OUTPUT_NAME = /log|out|pid|sock|dest|link|root/i;
/** Named like inputs, though the program writes what they point to. */
const OUTPUT_VARIABLES = new Set(["DOCKER_TLS_CERTDIR"]);
const CONFIG_FOLDER = /\/etc(\/|$)|conf|initdb|\/\.(ssh|kube|aws|azure)(\/|$)/;

interface Mention {
  readonly path: string;
  readonly isInput: boolean;
  /** A variable's value is never shown. */
  readonly shown: string;
}

/** Where a server keeps its sockets, logs and scratch files. */
const SCRATCH = /^\/+((var\/)?(run|log)|dev)(\/|$)|^\/tmp\/?$|sock|\blogs?\b/;

function mentionsIn({ behaviour, container }: Process): Mention[] {
  const isServer = behaviour.served[0]?.helper.role === "server";
  function mention(label: string, path: string, shown: string): Mention[] {
    if (!path.startsWith("/") && !INPUT_FILE.test(path)) return [];
    // Whatever else a server is pointed at, such as a model or its code, it may need as it starts.
    const looksLikeInput = INPUT_FILE.test(path) || (isServer && !SCRATCH.test(path));
    const isInput = INPUT_NAME.test(label) || (looksLikeInput && !path.includes("*") && !OUTPUT_NAME.test(label));
    return [{ path, isInput, shown }];
  }
  const words = behaviour.invocations.flatMap(({ activity, argv }) =>
    activity === "quiet" || activity === "follow" ? [] : argv,
  );
  const inArguments = words.slice(0, MAX_FILES).flatMap((word, index) => {
    const absolute = word.search(/(?<=^|[= :])\//);
    const start = absolute < 0 ? word.indexOf("=") + 1 : absolute;
    const path = word.slice(start);
    return mention(word.slice(0, start) || (/^-.*/.exec(words[index - 1] ?? "")?.[0] ?? ""), path, quote(path));
  });
  const inVariables = (container.env ?? [])
    .slice(0, MAX_FILES)
    .filter(({ name }) => !OUTPUT_VARIABLES.has(name))
    .flatMap(({ name, value }) => mention(name, String(value), `the file that ${quote(name)} names`));
  // A secret agent or a file syncer is there to fill such a folder.
  const fills = behaviour.served.some(({ helper }) => helper.role === "secrets" || helper.role === "agent");
  const folders = (container.volumeMounts ?? []).flatMap(({ mountPath = "" }) =>
    !fills && CONFIG_FOLDER.test(mountPath) ? mountPath : [],
  );
  const usual = [...behaviour.served.flatMap(({ configPaths = [] }) => configPaths), ...folders.slice(0, MAX_FILES)];
  const code = isServer && container.workingDir ? mention("", container.workingDir, quote(container.workingDir)) : [];
  return [
    ...inArguments,
    ...inVariables,
    ...code,
    ...usual.map((path) => ({ path, isInput: true, shown: quote(path) })),
  ];
}

/** A secret agent starts ahead of the other helpers, or else holds back those that share its volume. */
const isSecretAgent = ({ behaviour }: Process) => behaviour.served[0]?.helper.role === "secrets";

const dataWriters = (pod: Pod) =>
  new Map(
    pod.regular.flatMap((process) => {
      const markers = new Set(lastActs(process).map(({ id }) => id));
      const files = process.behaviour.served.length > 0 ? [] : volumeFiles(process, ["write"]);
      return files.flatMap(({ id, volume, tree }) => (markers.has(id) && !tree ? [] : [[volume, process] as const]));
    }),
  );

/** A server loads its data or its model when it starts, so it would not see what the work puts there later. */
function readsWorkData(process: Process, pod: Pod): MoveBlocker | undefined {
  const helper = process.behaviour.served[0]?.helper;
  if (helper?.role !== "server") return undefined;
  const isClient = ({ behaviour }: Process) => behaviour.served.length === 0;
  for (const { name, mountPath = "" } of process.container.volumeMounts ?? []) {
    const writer = pod.once(dataWriters).get(name);
    const mayLoad = helper.holds !== undefined && !SCRATCH.test(mountPath) && !pod.isFilledByInit(name);
    const filler = writer ?? (mayLoad && pod.fillers(name).find(isClient));
    if (!filler) continue;
    const by = `${quote(filler.container.name)} ${writer ? "writes" : "may write"}`;
    return { kind: "reads-work-file", reason: `started first, it would miss what ${by} to the volume ${quote(name)}` };
  }
  return undefined;
}

export function readsWorkFile(process: Process, pod: Pod): MoveBlocker | undefined {
  if (!pod.sharedMount(process)) return undefined;
  const ownFiles = new Set(volumeFiles(process, ["write"]).map(({ id }) => id));
  const isOther = (other: Process) => other !== process && !isSecretAgent(other);
  for (const { path, isInput, shown } of mentionsIn(process)) {
    const place = onVolume(path, process, process.behaviour);
    if (!place || pod.isPrepared(place.id) || ownFiles.has(place.id)) continue;
    const writer = pod.writers(place.id).find(isOther);
    const filler = writer ?? (isInput && pod.startsEmpty(place.volume) && pod.fillers(place.volume).find(isOther));
    if (!filler) continue;
    const by = `${quote(filler.container.name)} ${writer ? "writes" : "may write"}`;
    return { kind: "reads-work-file", reason: `started first, it would miss ${shown}, which ${by}` };
  }
  return readsWorkData(process, pod);
}
