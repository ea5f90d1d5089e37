// Where a program listens, and how to ask whether it is ready.
import { type Environment, HIDDEN } from "../workload/environment.ts";
import { anyHolds, applies, type CommandLine, holds, isHiddenVariable, valueOf } from "./command-line.ts";
import type { ExecCheck, HttpCheck, Listener, Program, Switch, Term } from "./entry.ts";
import type { Run } from "./form.ts";
import type { Addition, Port, Readiness } from "./recognition.ts";

const MAX_WORDS = 100;
const MAX_WORD_LENGTH = 1000;
const MAX_ADDRESS_LENGTH = 24;
const MAX_PORTS = 32;
const REFERENCE = /\$[({]?(\w+)[)}]?/g;
const ADDRESS = /^(?:\w+:\/\/)?(?:(?<host>\[[\w:]*\]|::1?|[a-z*][\w.-]*|\d+\.[\d.]+)?(?::|$))?(?<port>\d+)?\/?$/i;
const EVERY_INTERFACE = /^(?:0\.0\.0\.0|\*|::|\[::\]|)$/;
const LOOPBACK = /^(?:127\.|localhost$|\[?::1\]?$)/;

/** Puts in the values that the manifest shows, as for `--port=$(DB_PORT)`. */
function filledIn(word: string, env: Environment): string {
  return word.slice(0, MAX_WORD_LENGTH).replace(REFERENCE, (text, name: string) => {
    const value = env.get(name);
    return typeof value === "string" && value.length <= MAX_ADDRESS_LENGTH ? value : text;
  });
}

interface Binding {
  readonly numbers: readonly number[];
  /** `undefined` if that is not known. */
  readonly loopback: boolean | undefined;
  readonly certain: boolean;
}

/** A binding after one more setting: `8080`, `:8080`, `0.0.0.0` or `localhost:8080`. */
function afterSetting(binding: Binding, address: string): Binding {
  const parts = ADDRESS.exec(address)?.groups;
  if (!parts || address === "") return { ...binding, certain: false };
  const host = parts.host ?? (address.includes(":") ? "" : undefined);
  const loopback = host === undefined ? binding.loopback : LOOPBACK.test(host);
  return {
    numbers: parts.port === undefined ? binding.numbers : [Number(parts.port)],
    loopback,
    certain: binding.certain && (host === undefined || loopback === true || EVERY_INTERFACE.test(host)),
  };
}

function defaultsToLoopback({ loopback }: Listener, { viaEntrypoint, ownTag }: Run): boolean | undefined {
  if (loopback === "without-entrypoint") return !viaEntrypoint;
  // Somebody else's image may be built on the program's own, and keep its address.
  if (loopback === "outside-image") return ownTag === undefined ? undefined : false;
  return loopback === "maybe" ? undefined : loopback === true;
}

/** The variables of `setIn` that this image reads, or those that it may not. Bitnami's also count for `bitnamilegacy`. */
const ownerVariablesOf = ({ setIn = {} }: Listener, { imageName }: Run, read: boolean): Term[] =>
  Object.entries(setIn).flatMap(([owner, terms]) => (`/${imageName}`.includes(`/${owner}`) === read ? terms : []));

const settersOf = (listener: Listener, run: Run): Term[] => [
  ...ownerVariablesOf(listener, run, true),
  ...(listener.setBy ?? []),
];

function portsOn(listener: Listener, run: Run): Port[] {
  const { port = [], written } = listener;
  const { args, line } = run;
  if (!applies(listener, line)) return [];
  const certain =
    (!listener.fromConfig || run.ownTag !== undefined) && !anyHolds(ownerVariablesOf(listener, run, false), line);
  let binding: Binding = { numbers: [port].flat(), loopback: defaultsToLoopback(listener, run), certain };
  for (const value of settersOf(listener, run).map((term) => valueOf(term, line))) {
    if (value !== undefined) binding = afterSetting(binding, value === HIDDEN ? "" : filledIn(value, line.env));
  }
  const found = written
    ? args.slice(0, MAX_WORDS).flatMap((word) => [...filledIn(word, line.env).matchAll(written)].slice(0, MAX_PORTS))
    : [];
  const bindings = found.map(({ groups: { host, port = "" } = {} }) =>
    afterSetting(binding, host === undefined ? port : `${host}:${port}`),
  );
  return (bindings.length > 0 ? bindings : [binding])
    .flatMap(({ numbers, loopback, certain }) =>
      numbers.map((number) => ({
        number,
        loopback: loopback ?? true,
        certain: certain && loopback !== undefined && numbers.length === 1,
        ...(numbers.length > 1 && { oneOfSeveral: true as const }),
      })),
    )
    .filter(({ number }) => number > 0 && number < 65536)
    .slice(0, MAX_PORTS);
}

/** Whether `envFrom` may hold a variable that moves a listener. */
const mayBeMoved = (listener: Listener, run: Run): boolean =>
  settersOf(listener, run).some((term) => isHiddenVariable(term, run.line));

const mayBeConfigured = ({ configuredBy = [] }: Program, { line }: Run): boolean =>
  configuredBy.some((term) => holds(term, line) || isHiddenVariable(term, line));

export function portsOf(program: Program, run: Run): Port[] {
  const configured = mayBeConfigured(program, run);
  return (program.listens ?? []).flatMap((listener) =>
    portsOn(listener, run).map((port) =>
      configured || mayBeMoved(listener, run) ? { ...port, certain: false } : port,
    ),
  );
}

/** Whether a tag names at least this version. A tag with no number may be an old image that a node has kept. */
function isAtLeast(tag: string, since: string): boolean {
  const [version] = /\d+\.\d+/.exec(tag) ?? [];
  return version !== undefined && version.localeCompare(since, "en", { numeric: true }) >= 0;
}

/** What is missing of a switch: nothing, the switch itself, or `undefined` if the author has turned it off. */
function missing([flag, variable]: Switch, line: CommandLine): Addition[] | undefined {
  const [name = "", value = ""] = variable?.split("=") ?? [];
  const given = [flag.replace(/=.*/, ""), ...(variable ? [`$${name}`] : [])].find(
    (term) => valueOf(term, line) !== undefined,
  );
  if (given === undefined) return [{ flag, ...(variable && { variable: { name, value } }) }];
  return holds(given, line) && valueOf(given, line) !== HIDDEN ? [] : undefined;
}

function httpReadiness(check: HttpCheck, program: Program, run: Run): Readiness | undefined {
  const [port] = check.on ? portsOn(check.on, run) : portsOf(program, run);
  const switches = (check.needs ?? []).map((one) => missing(one, run.line));
  if (!port?.certain || port.loopback || switches.includes(undefined)) return undefined;
  const needs = switches.flatMap((additions) => additions ?? []);
  // An unknown flag would stop the program from starting at all.
  if (needs.length > 0 && check.since && !isAtLeast(run.ownTag ?? "", check.since)) return undefined;
  if (check.on && mayBeMoved(check.on, run) && needs.length === 0) return undefined;
  return { action: { httpGet: { path: check.path, port: port.number } }, needs };
}

/** The client reads the server's own variables too. So `envFrom` can mislead it only with a variable that the entrypoint alone reads. */
function execReadiness({ command, portFlag }: ExecCheck, { listens = [] }: Program, run: Run): Readiness | undefined {
  const [listener] = listens;
  const [port] = listener ? portsOn(listener, run) : [];
  if (!listener || !port?.certain || run.ownTag === undefined) return undefined;
  if (ownerVariablesOf(listener, run, true).some((term) => isHiddenVariable(term, run.line))) return undefined;
  const moved = portFlag === undefined || port.number === listener.port ? [] : [portFlag, String(port.number)];
  return { action: { exec: { command: [...command, ...moved] } }, needs: [] };
}

export function readinessOf(program: Program, run: Run): Readiness | undefined {
  const { check } = program;
  if (!check || !applies(check, run.line) || mayBeConfigured(program, run)) return undefined;
  return "path" in check ? httpReadiness(check, program, run) : execReadiness(check, program, run);
}
