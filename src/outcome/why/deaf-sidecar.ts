// How to make a sidecar stop on SIGTERM. The kernel gives PID 1 only the signals that it has a handler for, and a shell
// runs a trap only once its foreground command has ended.
import { commandTextOf, type Process } from "../../detect/model/process.ts";
import { isShell, unwrap } from "../../shell/wrappers.ts";
import type { Pod } from "../status.ts";

const NO_HANDLER = "has no handler for SIGTERM, so neither exec nor a trap alone stops it";
const NEEDS_INIT = "A program with no handler for SIGTERM needs an init such as tini as PID 1.";
const SLOW =
  "If it only needs longer to stop, raise terminationGracePeriodSeconds. If it has nothing to save, lower that.";
const TRAP = "trap 'kill $! 2>/dev/null; wait; exit 0' TERM";
const TRAP_ALL = "trap 'kill $pids 2>/dev/null; wait; exit 0' TERM";

const INIT = /^(\S*\/)?(tini(-static)?|dumb-init|docker-init|catatonit)\s/;
const EXEC = /(^|[\s;&|])exec\s+[^\s\d<>]/;
const ENDS_IN_PIPE = /[^|]\|[^|;&]+$/;

/** The author's own command is never repeated, since it may hold a secret. */
export function deafSidecarRemedy(process: Process | undefined, { spec }: Pod): string {
  const hook = process?.container.lifecycle?.preStop
    ? "SIGTERM comes only after its preStop hook, which uses up the same grace period, so see first that the hook ends. "
    : "";
  const isFirst =
    process && !spec?.shareProcessNamespace && !spec?.hostPID && !INIT.test(commandTextOf(process.container));
  return `${hook}${isFirst ? cureForPid1(process) : SLOW}`;
}

function cureForPid1({ container, behaviour }: Process): string {
  const running = behaviour.invocations.filter(({ atShutdown }) => !atShutdown);
  const busy = running.filter(({ activity }) => activity !== "quiet");
  if (running.length > 0 && busy.length === 0)
    return `As PID 1, a command that only waits ${NO_HANDLER}. Have sh -c wait like this instead: trap 'exit 0' TERM; sleep infinity & wait`;
  if (busy.length > 0 && busy.every(({ activity }) => activity === "follow"))
    return `As PID 1, tail ${NO_HANDLER}. Have sh -c run it like this, with a pause for the last lines: trap 'sleep 2; exit 0' TERM; tail -F FILE & wait`;
  const [program = ""] = unwrap([...(container.command ?? []), ...(container.args ?? [])]).argv;
  if (!isShell(program)) return `If its image starts it from a script, that must use exec. ${NEEDS_INIT} ${SLOW}`;
  return cureForScript(commandTextOf(container), running, busy);
}

type Invocations = Process["behaviour"]["invocations"];

function cureForScript(text: string, running: Invocations, busy: Invocations): string {
  // TRAP stops only the newest child, and would wait for the others for ever.
  if (busy.some(({ background }) => background))
    return `A shell that is PID 1 passes no SIGTERM on. Start each long command as: COMMAND & pids="$pids $!", and end the script with: ${TRAP_ALL}; wait`;
  const last = running.at(-1);
  const endsInProgram = last !== undefined && last === busy.at(-1);
  if (endsInProgram && ENDS_IN_PIPE.test(text.trimEnd().split("\n").at(-1) ?? ""))
    return "A shell that is PID 1 passes no SIGTERM on, and exec changes nothing in a pipeline. Take the pipe out, and start the program with exec.";
  if (endsInProgram && EXEC.test(text)) return `${NEEDS_INIT} ${SLOW}`;
  // After exec, a loop would never come round again.
  if (endsInProgram && !/\b(while|until|for)\s/.test(text))
    return `A shell that is PID 1 passes no SIGTERM on: start the program with exec. If it has no handler of its own, use: ${TRAP}; PROGRAM & wait`;
  return `A shell that is PID 1 needs a trap, and runs it only between commands. Start the script with ${TRAP}, and run each long command, sleep too, as: COMMAND & wait $!`;
}
