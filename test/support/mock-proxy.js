// An API server with TLS and a proxy in front of it, both on loopback.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect } from "node:net";
import { issueAuthority, issueLeaf } from "../../src/certs/x509.ts";

/** Only ever named to the proxy, which sends every tunnel to the mock and resolves nothing. */
export const BEHIND_PROXY = "api.cluster.test";

const validity = { from: Date.now(), to: Date.now() + 86_400_000 };
const authority = await issueAuthority(validity);
export const CA = authority.cert;
export const KEY_PAIR = await issueLeaf(["127.0.0.1", BEHIND_PROXY], validity, authority);

async function listen(server, onTestFinished) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** `answer` gets the number of earlier requests, and may return `{code, headers}`. The body is one watch event. */
export async function secureApi({ onTestFinished }, answer = () => undefined) {
  const requests = [];
  const server = https.createServer(
    { ...KEY_PAIR, requestCert: true, rejectUnauthorized: false },
    (request, response) => {
      const { code = 200, headers } = answer(requests.length) ?? {};
      const identity = Object.entries(request.headersDistinct).filter(([name]) =>
        /^(authorization|impersonate-)/.test(name),
      );
      const certificate = request.socket.getPeerCertificate().fingerprint256;
      requests.push({ ...Object.fromEntries(identity), ...(certificate && { certificate }) });
      response.writeHead(code, { "content-type": "application/json", ...headers });
      response.end(`${JSON.stringify({ type: "ADDED", object: { kind: "Pod" } })}\n`);
    },
  );
  const port = await listen(server, onTestFinished);
  return { port, url: `https://127.0.0.1:${port}`, requests };
}

/** With no `api`, it refuses every tunnel. */
export async function mockProxy({ onTestFinished }, api) {
  const tunnels = [];
  const server = http.createServer().on("connect", ({ url, headers }, socket) => {
    tunnels.push({ to: url, authorization: headers["proxy-authorization"] });
    if (!api) return socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const onward = connect(api.port, "127.0.0.1");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.on("error", () => onward.destroy()).pipe(onward);
    return onward.on("error", () => socket.destroy()).pipe(socket);
  });
  return { address: `127.0.0.1:${await listen(server, onTestFinished)}`, tunnels };
}

export const secureKubeconfig = (server, user, cluster = { "certificate-authority-data": btoa(CA) }) =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "mock",
    clusters: [{ name: "mock", cluster: { server, ...cluster } }],
    users: [{ name: "mock", user }],
    contexts: [{ name: "mock", context: { cluster: "mock", user: "mock" } }],
  });

export const EXEC_VERSION = "client.authentication.k8s.io/v1";

/** A line of a plugin's shell script that prints this status. The shell expands the variables in it. */
export const printCredential = (status) =>
  `cat <<END\n${JSON.stringify({ kind: "ExecCredential", apiVersion: EXEC_VERSION, status })}\nEND\n`;
