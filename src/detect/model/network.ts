// The containers of a Pod share its loopback interface, and reach each other there.
import { baseName } from "../../workload/image.ts";
import type { Container } from "../../workload/objects.ts";
import { commandTextOf, type Invocation, type Process } from "./process.ts";

export interface Dials {
  /** The loopback ports that it names. */
  readonly ports: ReadonlySet<string>;
  /** It names loopback, but the manifest shows no port. */
  readonly anyPort: boolean;
}

/** As in `localhost:5432`, `-h127.0.0.1` and `tcp://:5432`. */
const LOOPBACK =
  /(?:(?:(?<![\w.-])|(?<= -h))(?:localhost|127\.0\.0\.1|\[::1\])(?![\w.-])|:\/\/(?=:))(?:[:/ ]([1-9]\d{1,4})\b)?/g;
/** Much quicker, and false for nearly every container. */
const MAY_NAME_LOOPBACK = /localhost|127\.0\.0\.1|\[::1|:\/\/:/;
const PORT_FLAG = /(?:^|[\s;&])(?:-[pP] ?|--port[= ]|\w{0,30}(?:PORT|port)=)["']?([1-9]\d{1,4})\b/g;
/** These list hosts without dialling them. */
const HOST_LIST = /no_?proxy|allowed|origins|listen|bind/i;
/** Of a container's command and variables, this many characters are searched. */
const MAX_TEXT = 64 * 1024;

/** Clients that dial loopback, and no socket file, unless they are told otherwise. */
const DEFAULT_PORTS = new Map([
  ["redis-cli", "6379"],
  ["valkey-cli", "6379"],
  ["mongosh", "27017"],
]);
const MAY_BE_ADDRESS = /^-[hpsu]|^--(host|port)|[$/]/;

const NO_DIALS: Dials = { ports: new Set(), anyPort: false };

/** The ports that a container is seen to listen on: those that it declares, that its probes ask, and its program's. */
export function portsOf({ container, behaviour }: Process): Set<string> {
  const probes = [container.startupProbe, container.readinessProbe, container.livenessProbe];
  const ports = [
    ...(container.ports ?? []).map(({ containerPort }) => containerPort),
    ...probes.map((probe) => (probe?.httpGet ?? probe?.tcpSocket ?? probe?.grpc)?.port),
    ...behaviour.served.flatMap(({ ports = [] }) => ports.map(({ number }) => number)),
  ];
  return new Set(ports.map(String).filter((port) => /^\d+$/.test(port)));
}

function textOf(container: Container): string {
  const { env } = container;
  const settings = (env ?? []).filter(({ name, value }) => value != null && !HOST_LIST.test(name));
  const line = commandTextOf(container);
  return [line, ...settings.map(({ name, value }) => `${name}=${String(value)}`)].join("\n").slice(0, MAX_TEXT);
}

function defaultPortOf({ argv }: Invocation): string | never[] {
  const port = DEFAULT_PORTS.get(argv[0] ?? "");
  return port === undefined || argv.some((word) => MAY_BE_ADDRESS.test(word)) ? [] : port;
}

/** What a container's command and variables say that it dials on loopback, apart from itself. */
export function dialsOf(process: Process): Dials {
  const text = textOf(process.container);
  const named = MAY_NAME_LOOPBACK.test(text) ? [...text.matchAll(LOOPBACK)].map(([, port]) => port) : [];
  const hosts = [...named, ...process.behaviour.invocations.flatMap(defaultPortOf)];
  if (hosts.length === 0) return NO_DIALS;
  const apart = hosts.includes(undefined) ? [...text.matchAll(PORT_FLAG)].map(([, port]) => port) : [];
  const own = portsOf(process);
  const ports = [...hosts, ...apart].filter((port) => port !== undefined);
  return { ports: new Set(ports.filter((port) => !own.has(port))), anyPort: ports.length === 0 };
}

export function dialsLoopback(process: Process): boolean {
  const { ports, anyPort } = dialsOf(process);
  return anyPort || ports.size > 0;
}

const CLIENT =
  /^(nc|ncat|netcat|curl|wget|telnet|dockerize|wait[-_4].*|pg_isready|psql|mysql(admin)?|mariadb(-admin)?|mongo(sh)?|.*-cli)$/;

/** Whether a container that names a port certainly connects to it. The others may only have inherited a variable. */
export const waitsOnNetwork = ({ container, behaviour }: Process): boolean =>
  /(^|-)(wait|await|migrat)/.test(container.name) ||
  behaviour.invocations.some(({ argv }) => CLIENT.test(baseName(argv[0] ?? ""))) ||
  behaviour.files.some(({ path }) => path.startsWith("/dev/tcp/"));
