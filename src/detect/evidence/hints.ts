// Signs of a helper that prove nothing. They only ever lead to a warning.
import { baseName } from "../../workload/image.ts";
import { hint, isAtLeast, strongHint, type Evidence } from "./evidence.ts";
import { hasWorkWord, soundsLikeHelper } from "./names.ts";
import type { Process } from "../model/process.ts";

/** The arguments of a program that listens. */
const LISTENS =
  /^(serve|server|runserver|start-dev|emulators|--?(listen|bind|http-bind)(-addr(ess)?)?(=.*)?|(--host=)?0\.0\.0\.0(:\d+)?)$/;

export const NO_SIGN = hint("command", "shows no sign of running for ever");

/** Examples and tests sleep for an hour in place of real work. */
const LONG_SLEEP_SECONDS = 2 * 3600;

/** Signs in what it runs. */
function programHints(process: Process): Evidence[] {
  const { endless, canSucceed } = process.behaviour;
  if (endless && !canSucceed) return [strongHint("command", `may run ${endless} until it is stopped`)];
  const unsure = process.behaviour.served.find(({ form }) => form === "unsure");
  if (unsure) return [strongHint("catalog", unsure.evidence)];
  const { longestSleep = 0, invocations } = process.behaviour;
  const idles = longestSleep >= LONG_SLEEP_SECONDS && invocations.every(({ activity }) => activity === "quiet");
  return idles ? [hint("command", "does nothing but sleep for hours")] : [];
}

function nameHints({ container, image, behaviour }: Process): Evidence[] {
  if (hasWorkWord(container.name)) return [];
  const hints = soundsLikeHelper(container.name) ? [strongHint("name", "has a helper's name")] : [];
  // With a command of its own, a server's image is usually there for its client tools.
  if (!container.command?.length && soundsLikeHelper(baseName(image.name)))
    hints.push(strongHint("name", "has an image that sounds like a helper"));
  const last = behaviour.invocations.at(-1);
  if (last?.activity === "unknown-program" && last.argv.some((word) => LISTENS.test(word)))
    hints.push(strongHint("command", "has a server's arguments"));
  return hints;
}

/** Whether it plainly ends: all it runs is known to, or it runs a helper's image as a client. */
export const plainlyEnds = ({ behaviour: { ending, invocations } }: Process): boolean =>
  ending === "ends" || invocations.at(-1)?.recognition?.form === "one-shot";

/** A server's image with a command of its own is usually there for its client tools. */
const usesServerImageForItsTools = ({ behaviour, imageHelper }: Process) =>
  behaviour.invocations.length > 0 && imageHelper?.role === "server";

export function hintsOf(process: Process): Evidence[] {
  const { container } = process;
  const running = programHints(process);
  if (running.length === 0 && (plainlyEnds(process) || usesServerImageForItsTools(process))) return [];
  return [
    ...running,
    ...nameHints(process),
    ...(container.ports?.length ? [hint("port", "declares a port")] : []),
    ...((container.readinessProbe ?? container.livenessProbe ?? container.startupProbe)
      ? [hint("probe", "has a probe")]
      : []),
  ];
}

/** An init container with a server's name or port is usually waiting for that server, so it takes stronger signs to make it a suspect. */
export function initHintsOf(process: Process): readonly Evidence[] {
  const evidence = hintsOf(process);
  const { endless, canSucceed } = process.behaviour;
  return (endless && !canSucceed) || (isAtLeast("strong-hint", { evidence }) && process.container.ports?.length)
    ? evidence
    : [];
}
