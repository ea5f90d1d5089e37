// Commands that may stop a helper, though they are in no list: `consul leave`, `echo SHUTDOWN | nc`, `./stop-proxy.sh`.
// Presuming a stop wrongly only costs the move. Missing a stop would reject a Job that completes today.
import { quote } from "../../base/text.ts";
import { baseName } from "../../workload/image.ts";
import { partsOf } from "../evidence/names.ts";
import type { Behaviour, Invocation, Process } from "../model/process.ts";
import { withVariables } from "../model/volumes.ts";
import { urlCalls } from "./quit-calls.ts";
import type { Stop, Target } from "./stops.ts";
import { workaround } from "../workaround.ts";

const VERBS = "shut-?down|quit|exit|stop|leave|halt|poweroff|terminate|kill|down|logout|disconnect|deinit";
/** As a subcommand, a flag, or a part of a program's name. */
const STOP_WORD = new RegExp(`(^|[-_/])(${VERBS})($|[-_.])`, "i");
const STOP_ARGUMENT = new RegExp(`^-{0,2}(${VERBS})$`, "i");
/** In a line of code, of SQL, or of a protocol. */
const STOP_STATEMENT = /(?<![/\w-])shutdown(server)?\s*(\(|;|:|\\r|\\n|$|(no)?save|now|immediate|with nowait)/im;
/** In a command that another program runs, perhaps in the helper: `docker run --pid=host …`, `COPY … TO PROGRAM`. */
const KILL_INSIDE = /\bkill (-\w+ )?1\b/;
const STOP_PATH = new RegExp(`/_?(${VERBS}|quitquitquit|drain)/?$`);
const REMOTE_URL = /^(\w+:\/\/|(?!\w+:\/\/))(?!localhost|127\.|0\.0\.0\.0)[\w-]/;
const LOOPBACK_ADDRESS = /(localhost|127\.0\.0\.1)[^\s'"]*/;
const LOOPBACK_URL = new RegExp(`http://${LOOPBACK_ADDRESS.source}`);
const STOP_REQUEST = /(?<![a-z])(shut[ _-]?down|quit|kill|stop|terminate|interrupt|halt)(?![a-z])/i;
const UNMOUNT = /^(fusermount3?|umount)$/;
const HTTP_CLIENT = /^(curl|wget|http|xh)$/;
const SOCKET_CLIENT = /^(nc|ncat|netcat|socat|telnet)$/;
const ANY_HELPER = /^(sidecars?|proxy|proxies|helpers?|servers?|services?|db|database|agent|tunnel|vpn)$/;
/** Of a longer script, the last commands are searched: helpers are stopped at the end. */
const MAX_SEARCHED = 200;

/** `supervisorctl` is a client of `supervisord`, `dapr` one of `daprd`, and `stop-redis.sh` is meant for `redis-server`. */
function soundsLikeTarget(parts: readonly string[], { name, ids, programs }: Target): boolean {
  const stems = [name, ...ids, ...programs]
    .flatMap(partsOf)
    .flatMap((part) => (part.length < 4 ? [] : part.slice(0, 5)));
  return parts.some(
    (part) => ANY_HELPER.test(part) || stems.some((stem) => part.startsWith(stem) || `${part}d` === stem),
  );
}

type TargetTest = (target: Target) => boolean;

interface Command extends Invocation {
  readonly program: string;
  readonly args: readonly string[];
  readonly input: string;
}

const anyHelper: TargetTest = () => true;

/** A FUSE mounter exits when its folder is unmounted. */
function unmounts({ program }: Command, by: Process): TargetTest | false {
  if (!UNMOUNT.test(program)) return false;
  const volumes = new Set(by.container.volumeMounts?.map(({ name }) => name));
  return ({ process }) =>
    process?.container.volumeMounts?.some(({ name, mountPropagation }) => mountPropagation && volumes.has(name)) ===
    true;
}

function sendsStop({ program, args, input }: Command): TargetTest | false {
  const isSocket = SOCKET_CLIENT.test(program) || args[0]?.startsWith("/dev/tcp/") === true;
  if (isSocket && partsOf(input).some((part) => STOP_ARGUMENT.test(part) || /^sig(term|int)$/.test(part)))
    return anyHelper;
  // Alone, the word may be the subcommand of any tool. After `-c` or `-e` it is SQL.
  const isStatement = (text: string) =>
    STOP_STATEMENT.test(text) && (args.includes("-c") || args.includes("-e") || !STOP_ARGUMENT.test(text));
  return [input, ...args].some((text) => isStatement(text) || KILL_INSIDE.test(text)) && anyHelper;
}

/** A stop path on a host that the manifest does not spell out. `quit-calls.ts` finds the URLs that are spelled out. */
function callsStopPath({ program, args }: Command, by: Process): TargetTest | false {
  if (!HTTP_CLIENT.test(program)) return false;
  const isHidden = (url: string) => STOP_PATH.test(url) && !REMOTE_URL.test(url);
  return args.some((word) => isHidden(withVariables(word, by)) && urlCalls(word).length === 0) && anyHelper;
}

/** A server's own API may have the verb anywhere: `/api/processes.killWorkers`, `?cmd=shutDown`, `{"action":"kill"}`. */
function asksLoopbackToStop({ program, args }: Command): TargetTest | false {
  const isClient = HTTP_CLIENT.test(program);
  const text = args.join(" ").slice(0, 2000);
  const [url] = (isClient ? LOOPBACK_ADDRESS : LOOPBACK_URL).exec(text) ?? [];
  if (url === undefined || urlCalls(url).length > 0) return false;
  const request = (isClient ? text : url).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  return STOP_REQUEST.test(request) && anyHelper;
}

const deletesItself = ({ program, args }: Command): TargetTest | false =>
  program === "kubectl" &&
  /\bdelete\b.*\b(jobs?|pods?)[ /].*\$[{(]?(HOSTNAME|hostname|\w*(JOB|POD))/.test(args.join(" ").slice(0, 500)) &&
  anyHelper;

function isNamedForStopping({ program, args }: Command): TargetTest | false {
  const script = /^(ba)?sh$|^python|^node$/.test(program) ? baseName(args[0] ?? "").slice(0, 100) : program;
  if (!STOP_WORD.test(script)) return false;
  const rest = partsOf(script.replace(/\.\w+$/, "")).filter((part) => !STOP_ARGUMENT.test(part));
  return (target) => rest.length === 0 || soundsLikeTarget(rest, target);
}

const hasStopSubcommand = ({ program, args, input, recognition }: Command): TargetTest | false =>
  [...args, input.trim()].some((word) => STOP_ARGUMENT.test(word)) &&
  ((target) => target.ids.includes(recognition?.helper.id ?? "") || soundsLikeTarget(partsOf(program), target));

/** The first signs depend on the script alone. The second also need the container's volumes or variables. */
const SCRIPT_SIGNS = [sendsStop, asksLoopbackToStop, deletesItself, isNamedForStopping, hasStopSubcommand];
const CONTAINER_SIGNS = [unmounts, callsStopPath];

const MENTIONS_STOP = new RegExp(`${VERBS}|mount|drain|sig|delete|^(curl|wget)$`, "i");
const MAX_TARGET_TESTS = 8;

function commandOf(invocation: Invocation): Command {
  const [path = "", ...args] = invocation.argv.slice(0, 20);
  return { ...invocation, program: baseName(path).slice(0, 100), args, input: invocation.input ?? "" };
}

const inScripts = new WeakMap<
  Behaviour,
  { readonly targetTests: readonly TargetTest[]; readonly undecided: readonly Command[] }
>();

/** Worked out once for a script, however many Pods run it. */
function inScript(behaviour: Behaviour) {
  let found = inScripts.get(behaviour);
  if (!found) {
    const mentionsStop = ({ activity, argv, input = "" }: Invocation) =>
      activity === "unknown-program" && (MENTIONS_STOP.test(input) || argv.some((word) => MENTIONS_STOP.test(word)));
    const commands = behaviour.invocations.slice(-MAX_SEARCHED).filter(mentionsStop).map(commandOf);
    found = {
      targetTests: commands
        .flatMap((command) => SCRIPT_SIGNS.map((sign) => sign(command)))
        .filter((reaches) => reaches !== false),
      undecided: commands.filter(({ program }) => UNMOUNT.test(program) || HTTP_CLIENT.test(program)),
    };
    inScripts.set(behaviour, found);
  }
  return found;
}

export function stopCommands(by: Process): Stop[] {
  const { targetTests: known, undecided } = inScript(by.behaviour);
  if (known.length + undecided.length === 0) return [];
  const more = undecided
    .flatMap((command) => CONTAINER_SIGNS.map((sign) => sign(command, by)))
    .filter((reaches) => reaches !== false);
  const targetTests = [...known.slice(-MAX_TARGET_TESTS), ...more.slice(-MAX_TARGET_TESTS)];
  if (targetTests.length === 0) return [];
  const evidence = workaround("stop-command", `may be stopped by a command in ${quote(by.container.name)}`);
  return [{ evidence, by, aimsAt: (target) => target.isHelper && targetTests.some((reaches) => reaches(target)) }];
}
