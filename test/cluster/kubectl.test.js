// Our client beside the real kubectl, on the same kubeconfig and environment. No cluster is used.
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shellWord } from "../../src/base/text.ts";
import { connect } from "../../src/kube/api.ts";
import { loadKubeconfig } from "../../src/kube/kubeconfig.ts";
import { proxyFor } from "../../src/kube/proxy.ts";
import * as mock from "../support/mock-proxy.js";
import { folderWith, run } from "./support/run-tools.js";

const { BEHIND_PROXY, CA, EXEC_VERSION, KEY_PAIR, printCredential } = mock;
const GET_RAW = join(import.meta.dirname, "support/get-raw.js");
const NO_PROXIES = { HTTPS_PROXY: "", https_proxy: "", HTTP_PROXY: "", http_proxy: "", NO_PROXY: "", no_proxy: "" };
const PROMPT = "Your code, please";

const getRaw = (kubeconfig, env) =>
  connect(loadKubeconfig({ kubeconfig }, env), 30)
    .send({ path: "/a" })
    .then(
      () => ({ code: 0 }),
      () => ({ code: 1 }),
    );

/** Runs both clients, expects that they did the same, and returns that. `typed` is given to them on a terminal. */
async function compare(context, { user = { token: "t" }, cluster, files, script = "", host, env, answer, typed }) {
  const api = await mock.secureApi(context, answer);
  const proxy = await mock.mockProxy(context, api);
  const server = host ? `https://${host.replace("PORT", api.port)}` : api.url;
  const folder = folderWith({
    "kube/config": mock.secureKubeconfig(server, user, cluster?.(proxy)),
    "kube/bin/plugin": `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" > told\n${script}`,
    ...files,
  });
  chmodSync(join(folder, "kube/bin/plugin"), 0o755);
  const told = join(folder, "told");
  const options = {
    cwd: folder,
    input: typed,
    env: { ...NO_PROXIES, HOME: folder, KUBECONFIG: "kube/config", ...env?.(proxy) },
  };
  // Without the proxy, the name would be looked up.
  if (server.includes(BEHIND_PROXY)) expect(proxyFor(new URL(server), undefined, options.env)).toContain(proxy.address);
  const spawned = (...words) => {
    const [program, ...args] = typed ? ["script", "-qec", words.map(shellWord).join(" "), "/dev/null"] : words;
    return run(program, args, options);
  };
  // A process takes a second to load the client, and only a plugin needs one, for its terminal and its stderr.
  const ours = () =>
    user.exec ? spawned(process.execPath, GET_RAW) : getRaw(join(folder, "kube/config"), options.env);
  const results = [];
  for (const client of [() => spawned("kubectl", "get", "--raw", "/a"), ours]) {
    const { code, stdout = "", stderr = "" } = await client();
    results.push({
      succeeded: code === 0,
      prompted: (stdout + stderr).includes(PROMPT),
      requests: api.requests.splice(0),
      // kubectl keeps a connection open, and we do not.
      tunnel: proxy.tunnels.splice(0)[0],
      told: existsSync(told) ? JSON.parse(readFileSync(told, "utf8")) : undefined,
    });
    rmSync(told, { force: true });
  }
  context.expect(results[1]).toEqual(results[0]);
  return results[0];
}

const exec = (settings) => ({
  exec: { apiVersion: EXEC_VERSION, command: "./bin/plugin", interactiveMode: "IfAvailable", ...settings },
});
const bearer = (token) => ({ succeeded: true, requests: [{ authorization: [`Bearer ${token}`] }] });
const REFUSED = { succeeded: false, requests: [] };
const ASKS = `echo "${PROMPT}" >&2; read code\n${printCredential({ token: "code-$code" })}`;
const busy = (times, code, headers) => (earlier) => earlier < times && { code, headers };

/** 0.0.0.0 leads to the mock on this machine, and yet is not exempt from the proxy as loopback is. */
const withNoProxy = (NO_PROXY) => ({
  host: "0.0.0.0:PORT",
  cluster: () => ({ "insecure-skip-tls-verify": true }),
  env: ({ address }) => ({ HTTPS_PROXY: address, NO_PROXY }),
});

const CASES = {
  "NO_PROXY with the server's range": [withNoProxy("example.com, 0.0.0.0/8"), { succeeded: true, tunnel: undefined }],
  "NO_PROXY with a star": [withNoProxy("*"), { succeeded: true, tunnel: undefined }],
  "NO_PROXY with another range and port": [withNoProxy("10.0.0.0/8,0.0.0.0:1"), { succeeded: true, tunnel: {} }],
  "HTTPS_PROXY with a password, and a NO_PROXY that does not cover the server": [
    {
      host: BEHIND_PROXY,
      env: ({ address }) => ({
        HTTPS_PROXY: `http://me:p%40ss@${address}`,
        NO_PROXY: `luster.test,.${BEHIND_PROXY},${BEHIND_PROXY}:6443`,
      }),
    },
    { succeeded: true, tunnel: { to: `${BEHIND_PROXY}:443`, authorization: `Basic ${btoa("me:p@ss")}` } },
  ],
  "https_proxy with no scheme": [
    { host: `${BEHIND_PROXY}:6443`, env: ({ address }) => ({ https_proxy: address }) },
    { succeeded: true, tunnel: { to: `${BEHIND_PROXY}:6443` } },
  ],
  "loopback is not proxied": [
    { env: ({ address }) => ({ HTTPS_PROXY: address }) },
    { succeeded: true, tunnel: undefined },
  ],
  "proxy-url beats NO_PROXY": [
    {
      cluster: ({ address }) => ({ "proxy-url": `http://${address}`, "insecure-skip-tls-verify": true }),
      env: () => ({ NO_PROXY: "*" }),
    },
    { succeeded: true, tunnel: {} },
  ],
  "a relative tokenFile, which beats token": [
    { user: { token: "old", tokenFile: "token" }, files: { "kube/token": "new\n" } },
    bearer("new"),
  ],
  "a tokenFile that is missing": [{ user: { tokenFile: "token" } }, REFUSED],
  impersonation: [
    {
      user: {
        token: "t",
        as: "zoë",
        "as-uid": "7",
        "as-groups": ["a", "b, c"],
        "as-user-extra": { "a.test/(b)": ["c", "d"] },
      },
    },
    { succeeded: true, requests: [{ "impersonate-group": ["a", "b, c"], "impersonate-uid": ["7"] }] },
  ],
  "as-groups with no user": [{ user: { token: "t", "as-groups": ["a"] } }, REFUSED],
  "a plugin with a relative command, that is told of the cluster": [
    {
      user: exec({ provideClusterInfo: true, args: ["a"], env: [{ name: "B", value: "b" }] }),
      cluster: () => ({
        "certificate-authority": "ca.pem",
        "tls-server-name": BEHIND_PROXY,
        extensions: [{ name: "client.authentication.k8s.io/exec", extension: { audience: "x" } }],
      }),
      files: { "kube/ca.pem": CA },
      script: printCredential({ token: "$1$B" }),
    },
    { ...bearer("ab"), told: { spec: { interactive: false, cluster: { config: { audience: "x" } } } } },
  ],
  "a plugin that gives a certificate": [
    { user: exec(), script: printCredential({ clientCertificateData: KEY_PAIR.cert, clientKeyData: KEY_PAIR.key }) },
    { succeeded: true, requests: [{ certificate: expect.any(String) }] },
  ],
  "a plugin beside a token": [{ user: { ...exec(), token: "t" } }, { ...bearer("t"), told: undefined }],
  "a plugin that prompts on a terminal": [
    { user: exec(), script: ASKS, typed: "42\n" },
    { ...bearer("code-42"), prompted: true, told: { spec: { interactive: true } } },
  ],
  "a plugin that may never read the terminal": [
    { user: exec({ interactiveMode: "Never" }), script: ASKS, typed: "42\n" },
    { ...bearer("code-"), prompted: true, told: { spec: { interactive: false } } },
  ],
  "a plugin that must prompt, with no terminal": [{ user: exec({ interactiveMode: "Always" }), script: ASKS }, REFUSED],
  "a 503 with Retry-After": [{ answer: busy(1, 503, { "retry-after": "1" }) }, { succeeded: true, requests: [{}, {}] }],
  "a 503 with Retry-After that never ends": [
    { answer: busy(Infinity, 503, { "retry-after": "0" }) },
    { succeeded: false, requests: Array(11).fill({}) },
  ],
  "a 503 without": [{ answer: busy(1, 503) }, { succeeded: false, requests: [{}] }],
};

describe.concurrent("we do as kubectl does", () => {
  test.for(Object.keys(CASES))("%s", async (name, context) => {
    const [setting, expected] = CASES[name];
    context.expect(await compare(context, setting)).toMatchObject(expected);
  });
});
