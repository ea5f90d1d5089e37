// The numbers that an inspector leaves in its termination message. Sockets and traffic are those of the whole Pod.

export interface Readings {
  /** The length of the window. */
  readonly seconds: number;
  /** Up to eight TCP ports that were listened on at its end. */
  readonly ports: readonly number[];
  /** Processes that the container runtime started, other than the inspector. 0 if some may be hidden from it. */
  readonly roots: number;
  /** CPU time in the window, in hundredths of a second. */
  readonly ticks: number;
  /** Processes and threads that were started in the window. */
  readonly started: number;
  /** TCP connections and connected UDP sockets that were there in more than one sample. */
  readonly held: number;
  /** TCP connections that were opened or tried in the window, and those that were accepted. */
  readonly opened: number;
  readonly accepted: number;
  /** UDP datagrams in either direction, and pings that were sent. */
  readonly datagrams: number;
  /** Packets on loopback in the window. */
  readonly looped: number;
  /** The same from the Pod's start until the window, less two for each connection or datagram that was refused. */
  readonly loopedBefore: number;
  /** Connections that were made in that time. */
  readonly openedBefore: number;
  readonly acceptedBefore: number;
}

const COUNTS = "roots ticks started held opened accepted datagrams looped loopedBefore openedBefore acceptedBefore";
const count = (name: string) => `${name}=(?<${name}>\\d{1,15})`;
const PORTS = "ports=(?<ports>(?:[\\dA-F]{4}(?:,[\\dA-F]{4}){0,7})?)";

/** The kubelet may cut a message short, so it ends in a word. A counter that ran backwards does not match either. */
const MESSAGE = new RegExp(`^${[count("seconds"), PORTS, ...COUNTS.split(" ").map(count), "end"].join(" ")}$`);

/** Undefined for anything but a whole message, exactly as the script writes it. */
export function parseReadings(message = ""): Readings | undefined {
  const { ports, ...counts } = MESSAGE.exec(message)?.groups ?? {};
  if (ports === undefined) return undefined;
  const numbers = Object.fromEntries(Object.entries(counts).map(([name, digits]) => [name, Number(digits)]));
  const listened = (ports.match(/\w+/g) ?? []).map((hex) => Number.parseInt(hex, 16));
  return { ...(numbers as Omit<Readings, "ports">), ports: listened.sort((a, b) => a - b) };
}
