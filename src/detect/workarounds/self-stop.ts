// Helpers that stop themselves: a wrapper that watches for a marker file, a time limit, a quit endpoint.
import { quote } from "../../base/text.ts";
import { KILLER_VARIABLES } from "./killers.ts";
import type { Pod } from "../model/pod.ts";
import type { Behaviour, Invocation, Process } from "../model/process.ts";
import { workaround, type Workaround } from "../workaround.ts";

/** A wrapper may tidy up after itself, but any other program may be the work. */
const onlyWraps = ({ invocations }: Behaviour) =>
  invocations.every(
    ({ activity, background, argv }) => activity !== "unknown-program" || background || argv[0] === "rm",
  );

const isServing = ({ activity }: Invocation) => activity === "serve" || activity === "follow";

function ownWrapperOf(process: Process, pod: Pod): Workaround | undefined {
  const { behaviour } = process;
  const { invocations } = behaviour;
  if (behaviour.ending === "never" || !onlyWraps(behaviour)) return undefined;
  const serving = invocations.find(isServing);
  if (serving?.bounded) return workaround("time-limit", "is stopped by timeout");
  const kills = invocations.some(({ activity }) => activity === "kill");
  const killsItsJob =
    kills && invocations.some(({ background, activity }) => background && activity === "unknown-program");
  if (!serving && !killsItsJob) return undefined;
  const marker = pod.awaitedFile(process);
  if (marker) return workaround("marker-file", `stops itself when it sees ${quote(marker.path)}`);
  // A script that waits for its server, and signals it only when it is itself told to stop, sets no limit.
  const stops = invocations.some(({ activity, atShutdown }) => activity === "kill" && !atShutdown);
  const leaves = !behaviour.endless && !behaviour.waits;
  return serving?.background && (stops || leaves) && !invocations.every((one) => one.background)
    ? workaround("time-limit", "is stopped by the script that starts it")
    : undefined;
}

/** A hook or probe that signals the container's own process when a marker appears. */
function watchingHookOf(process: Process, pod: Pod): Workaround | undefined {
  const { lifecycle, livenessProbe, readinessProbe } = process.container;
  for (const action of [lifecycle?.postStart, livenessProbe, readinessProbe]) {
    const behaviour = action?.exec?.command && pod.run(action.exec.command, process);
    const marker =
      behaviour?.invocations.some(({ activity }) => activity === "kill") && pod.awaitedFile(process, behaviour);
    if (marker)
      return workaround("marker-file", `is killed by its own hook or probe when it sees ${quote(marker.path)}`);
  }
  return undefined;
}

function killerVariable({ container }: Process): Workaround | undefined {
  for (const { name, value } of container.env ?? []) {
    const killer = KILLER_VARIABLES.get(name);
    if (killer && String(value) !== "false" && (killer.value ?? value) === value)
      return workaround("killer-target", `is stopped by ${killer.by} (${name})`);
  }
  return undefined;
}

/** A helper's program among the arguments of a wrapper that we do not know, which shares a volume with the work. */
function unknownWrapper(process: Process, pod: Pod): Workaround | undefined {
  const { behaviour } = process;
  const [only] = behaviour.invocations;
  if (behaviour.invocations.length !== 1 || only?.activity !== "unknown-program" || !only.argv[1]?.startsWith("/"))
    return undefined;
  if (!pod.sharedMount(process)) return undefined;
  if (!/kill|exit|stop|watch|term/.test(only.argv[0] ?? "")) return undefined;
  const { ending, endless } = pod.run(only.argv.slice(1), process);
  return ending === "never"
    ? workaround("unknown-wrapper", `runs ${endless ?? "a helper"} under a wrapper that probably stops it`)
    : undefined;
}

export function selfStopOf(process: Process, pod: Pod): Workaround | undefined {
  return (
    killerVariable(process) ??
    ownWrapperOf(process, pod) ??
    watchingHookOf(process, pod) ??
    unknownWrapper(process, pod)
  );
}

export function quitEndpointOf(process: Process): Workaround | undefined {
  const flag = process.behaviour.served.find(({ quitSwitch }) => quitSwitch)?.quitSwitch;
  return flag
    ? workaround("quit-endpoint", `has its quit endpoint switched on (${flag}), so the work could stop it`)
    : undefined;
}
