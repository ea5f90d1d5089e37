// A liveness probe that fails once the work has ended: the oldest way to stop a helper.
import { quote } from "../../base/text.ts";
import { baseName } from "../../workload/image.ts";
import type { Action } from "../../workload/objects.ts";
import { isFaultName, soundsLikeHelper } from "../evidence/names.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { onVolume, volumeFiles } from "../model/volumes.ts";
import { workaround, type Workaround } from "../workaround.ts";

/**
 * A `kill-switch` fails once a file appears or goes. It is certain only if the work is seen to do that as its last
 * act, whenever it succeeds: otherwise the file may report a fault. A `failing-probe` only depends on the work.
 */
export function killSwitchOf(process: Process, pod: Pod): Workaround | undefined {
  const probe = process.container.livenessProbe;
  return probe ? (probeOfSharedFile(probe, process, pod) ?? probeOfTheWork(probe, process, pod)) : undefined;
}

const LOOKS_AT_FILE = /\b(?:stat|find|date|ls|cat|grep|flock) [^/|;]{0,100}(\/[^\s"')|;]+)/;
const SOCKET = /\.sock(et)?$/;

/** A probe that asks another container's port, or looks at a shared file's age, content or lock. */
function probeOfTheWork({ exec, httpGet, tcpSocket }: Action, process: Process, pod: Pod): Workaround | undefined {
  const line = exec?.command?.join(" ").slice(0, 1000) ?? "";
  const port = (httpGet ?? tcpSocket)?.port ?? /(?:localhost|127\.0\.0\.1)[: ](\d+)/.exec(line)?.[1];
  const listener = port == null ? undefined : pod.listeners(String(port)).find((other) => other !== process);
  const path = LOOKS_AT_FILE.exec(line)?.[1];
  const place = path === undefined || SOCKET.test(path) ? undefined : onVolume(path, process, process.behaviour);
  const isOwn = place && pod.writers(place.id).includes(process);
  const work = listener ?? (place && !isOwn ? pod.fillers(place.volume).find((other) => other !== process) : undefined);
  return (
    work && workaround("failing-probe", `has a liveness probe that may fail once ${quote(work.container.name)} exits`)
  );
}

function probeOfSharedFile({ exec }: Action, process: Process, pod: Pod): Workaround | undefined {
  if (!exec?.command || !pod.sharedMount(process)) return undefined;
  const present = pod.run(exec.command, process, true);
  const absent = pod.run(exec.command, process, false);
  if (present.canSucceed === absent.canSucceed) return undefined;
  const use = absent.canSucceed ? "write" : "remove";
  const files = volumeFiles(process, ["test", "read"], present).filter(({ volume }) => pod.isShared(volume, process));

  for (const { id, path } of files) {
    if (isFaultName(baseName(path))) continue;
    // A file that a tunnel leaves when it dies does not mean that the work has finished.
    const work = pod.finishers(use, id).find((other) => other !== process && !soundsLikeHelper(other.container.name));
    const trips = work && `once ${quote(work.container.name)} ${use}s ${quote(path)}`;
    if (trips) return workaround("kill-switch", `has a liveness probe that kills it ${trips}`);
  }
  const [file] = files;
  if (!file) return undefined;
  const text = `has a liveness probe that kills it once ${quote(file.path)} ${use === "write" ? "exists" : "is gone"}`;
  if (use === "write") return { ...workaround("kill-switch", text), strength: "hint" };
  // A file or socket that the container makes itself is a plain health check.
  const isOwn = pod.writers(file.id).includes(process) || SOCKET.test(file.path);
  return isOwn ? undefined : workaround("failing-probe", text);
}
