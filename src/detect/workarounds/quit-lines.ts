// Commands that ask a server in this Pod to quit, and do nothing else.
import { isDynamic } from "../../shell/words.ts";
import { baseName } from "../../workload/image.ts";
import { portsOf } from "../model/network.ts";
import type { Pod } from "../model/pod.ts";
import type { Process } from "../model/process.ts";
import { withVariables } from "../model/volumes.ts";
import { QUIT_PORTS, QUITTERS } from "./killers.ts";
import { asksForInjection } from "./leftovers.ts";
import { catalogIdsOf, urlCalls } from "./quit-calls.ts";

type Target = (process: Process) => boolean;

const LOOPBACK = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[?::1\]?)$/;
const URL_PARTS = /^(?:https?:\/\/)?(\[::1\]|[^/:\s]+)(?::[^/\s]+)?(\/\S*)$/;
/** A longer path, such as `/recordings/7/stop`, stops something inside the server. */
const SERVER_PATH = /^(\/(-|_*admin|actuator|api|mockserver|v\d[\d.]*))*\/\w+\/?$/;
/** With these, a call sends a file or keeps the answer, which may be a report. */
const FILE_FLAG = /^(-[sSfLkvqiI]*[oOT]|--(output|upload-file|post-file)|(-d)?@)|=@/;
const NO_FILE = /(-|\/dev\/(null|stdout|stderr))$/;

/** Which containers a command tells to quit, if that is all it does. */
export function quitTargetOf([path = "", ...args]: readonly string[], by: Process, pod: Pod): Target | undefined {
  const program = baseName(path);
  const words = () => args.map((word) => withVariables(word, by));
  if (program === "curl" || program === "wget") return httpTarget(words(), pod);
  const ids = QUITTERS.find(({ programs }) => programs?.includes(program) === true)?.stops;
  return ids && asksForShutdown(program, words()) ? (process) => runsOneOf(ids, process) : undefined;
}

const runsOneOf = (ids: readonly string[], process: Process) => catalogIdsOf(process).some((id) => ids.includes(id));

function httpTarget(words: readonly string[], pod: Pod): Target | undefined {
  const [url = "", other] = words.filter((word) => URL_PARTS.test(word) && !/^(-|content-type:)/i.test(word));
  const [, host = "", path = ""] = URL_PARTS.exec(url) ?? [];
  const [call] = urlCalls(url);
  const usesFile = words.some(
    (word, index) => FILE_FLAG.test(word) && !NO_FILE.test(word) && !NO_FILE.test(words[index + 1] ?? ""),
  );
  // A call that carries a variable may report the work's result.
  const sendsValue = words.some((word) => word !== url && isDynamic(word));
  if (!call || other !== undefined || usesFile || sendsValue) return undefined;
  if (!LOOPBACK.test(host) || !SERVER_PATH.test(path)) return () => false;
  // With one helper and no injector, a port that we do not know can only be that helper's.
  const isAlone =
    pod.regular.length === 2 &&
    pod.init.every(({ container }) => !container.restartPolicy) &&
    !asksForInjection(pod.workload);
  return (process) => call.port !== undefined && (answers(process, call.port) || (isAlone && !call.ids));
}

/** Whether a call to a loopback port reaches this container. */
function answers(process: Process, port: string): boolean {
  const { command, args, env } = process.container;
  const settings = [...(command ?? []), ...(args ?? []), ...(env ?? []).map(({ value }) => String(value))];
  return (
    portsOf(process).has(port) ||
    runsOneOf(QUIT_PORTS.get(port) ?? [], process) ||
    (/^\d+$/.test(port) && settings.some((word) => word.split(/\D/).includes(port)))
  );
}

/** For a server's own client. In `redis-cli set state stop` the word is data, and `shutdown save` writes a dump. */
function asksForShutdown(program: string, words: readonly string[]): boolean {
  const at = words.findIndex((word) => /^(shutdown|stop|quitquitquit)$/i.test(word));
  const isOption = (word: string, index: number) =>
    word.startsWith("-") || words[index - 1]?.startsWith("-") === true || /^(request|POST|nosave|now)$/i.test(word);
  const hosts = words.flatMap((word, index) => {
    const joined = /^(?:-h|--host=?)(.*)$/.exec(word)?.[1];
    return joined === "" ? (words[index + 1] ?? "") : (joined ?? []);
  });
  const hasUrl = program.endsWith("-cli") && words.includes("-u");
  return (
    at >= 0 &&
    words.every((word, index) => index === at || isOption(word, index)) &&
    hosts.every((host) => LOOPBACK.test(host)) &&
    !hasUrl
  );
}
