import { expect, test } from "vitest";
import { connect } from "../../src/kube/api.ts";
import { loadKubeconfig } from "../../src/kube/kubeconfig.ts";
import { proxyFor } from "../../src/kube/proxy.ts";
import { fileWith } from "../support/mock-api.js";
import { BEHIND_PROXY, mockProxy, secureApi, secureKubeconfig } from "../support/mock-proxy.js";

const PROXY = "http://127.0.0.1:3128";
const routeOf = (server, env, proxyUrl) => proxyFor(new URL(server), proxyUrl, env);

test.each([
  ["api.example.com", "", true],
  ["api.example.com", "*", false],
  ["api.example.com", "other, Example.COM ,", false],
  ["api.example.com", "ample.com,,", true],
  ["api.example.com", ".example.com", false],
  ["api.example.com", "*.example.com", false],
  ["example.com", ".example.com", true],
  ["example.com", "example.com:443", false],
  ["example.com:6443", "example.com:443", true],
  ["192.0.2.7:6443", "192.0.2.0/24", false],
  ["192.0.2.7", "192.0.2.8/29,192.0.2.0/33,2.7,example.com", true],
  ["192.0.2.7:6443", "192.0.2.7:6443", false],
  ["[2001:db8::7]", "2001:db8::/32", false],
  ["[2001:db8::7]", "2001:db8:0::7", false],
  ["[2001:db8::7]:6443", "[2001:db8::7]:443", true],
  ["localhost:6443", "", false],
  ["127.0.0.2", "", false],
  ["[::1]", "", false],
])("%s with NO_PROXY=%j is proxied: %s", (host, NO_PROXY, isProxied) => {
  expect(routeOf(`https://${host}`, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(isProxied ? PROXY : undefined);
});

test.each([
  ["https", { HTTPS_PROXY: PROXY, https_proxy: "other" }, PROXY],
  ["https", { HTTPS_PROXY: "", https_proxy: "127.0.0.1:3128" }, PROXY],
  ["https", { HTTPS_PROXY: PROXY, no_proxy: "example.com" }, undefined],
  ["https", { HTTP_PROXY: PROXY, ALL_PROXY: PROXY }, undefined],
  ["http", { HTTP_PROXY: PROXY, HTTPS_PROXY: "other" }, PROXY],
  ["https", { HTTPS_PROXY: "socks5://127.0.0.1:1080" }, "socks5h://127.0.0.1:1080"],
  ["https", { HTTPS_PROXY: "not a proxy" }, undefined],
])("%s with %j goes through %s", (scheme, env, proxy) => {
  expect(routeOf(`${scheme}://example.com`, env)).toBe(proxy);
});

test("proxy-url beats the environment, and applies to loopback too", () => {
  expect(routeOf("https://127.0.0.1", { HTTPS_PROXY: "other", NO_PROXY: "*" }, PROXY)).toBe(PROXY);
});

function apiBehind(proxy) {
  const kubeconfig = fileWith(
    secureKubeconfig(`https://${BEHIND_PROXY}`, { token: "t", as: "me", "as-groups": ["a"] }),
  );
  const config = loadKubeconfig({ kubeconfig }, { HTTPS_PROXY: `http://me:hunter2@${proxy.address}` });
  // Without the proxy, the name would be looked up.
  expect(config.getCurrentCluster().proxyUrl).toContain(proxy.address);
  return connect(config, 30);
}

test("a watch takes the route and the headers of a call", async (context) => {
  const server = await secureApi(context);
  const proxy = await mockProxy(context, server);
  const [api, events] = [apiBehind(proxy), []];
  await api.send({ path: "/a" });
  await api.watch({ path: "/a" }, (event) => events.push(event));
  expect(events).toEqual([{ type: "ADDED", object: { kind: "Pod" } }]);
  const tunnel = { to: `${BEHIND_PROXY}:443`, authorization: `Basic ${btoa("me:hunter2")}` };
  const identity = { authorization: ["Bearer t"], "impersonate-user": ["me"], "impersonate-group": ["a"] };
  expect(proxy.tunnels).toEqual([tunnel, tunnel]);
  expect(server.requests).toEqual([identity, identity]);
});

test("a proxy that refuses is named, without its password", async (context) => {
  const proxy = await mockProxy(context);
  await expect(apiBehind(proxy).send({ path: "/a" })).rejects.toThrow(
    `through the proxy http://${proxy.address} (context "mock"): Bad response: 407`,
  );
});
