// Which proxy kubectl would use. The rules are Go's, and differ from those of Node.js and its libraries: NO_PROXY may
// hold address ranges, a name there covers its subdomains, and loopback is never proxied.
import { BlockList, isIP } from "node:net";

const LOOPBACK = ["127.0.0.0/8", "::1"];

/** The cluster's `proxy-url` if it has one, else what the environment says for this server. */
export function proxyFor(server: URL, proxyUrl: string | undefined, env: NodeJS.ProcessEnv): string | undefined {
  // Go lets a SOCKS proxy resolve the name, which the client's library does only for `socks5h`.
  return (proxyUrl || proxyInEnvironment(server, env))?.replace(/^socks5:/, "socks5h:");
}

function proxyInEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const variable = (name: string) => env[name] || env[name.toLowerCase()] || "";
  const isSecure = server.protocol === "https:";
  const proxy = variable(isSecure ? "HTTPS_PROXY" : "HTTP_PROXY");
  const [host, port] = [withoutBrackets(server.hostname), server.port || (isSecure ? "443" : "80")];
  const exempt = [...LOOPBACK, ...variable("NO_PROXY").toLowerCase().split(",")];
  if (!proxy || host === "localhost" || exempt.some((entry) => covers(entry.trim(), host, port))) return undefined;
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  return URL.canParse(address) ? address : undefined;
}

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, name = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  if (isIP(host)) return isInRange(withoutBrackets(name), host);
  const domain = name.replace(/^\*\./, ".");
  return domain !== "" && (host === domain || host.endsWith(domain.startsWith(".") ? domain : `.${domain}`));
}

const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** `range` is one address, or a CIDR block. Anything else covers no address. */
function isInRange(range: string, address: string): boolean {
  const [, first = "", bits] = /^([^/]*)(?:\/(\d+))?$/.exec(range) ?? [];
  const allBits = isIP(first) === 6 ? 128 : 32;
  const prefix = Number(bits ?? allBits);
  if (!isIP(first) || prefix > allBits) return false;
  const list = new BlockList();
  list.addSubnet(first, prefix, familyOf(first));
  return list.check(address, familyOf(address));
}
