// Finding the cluster, and what is said when that fails.
import { delimiter } from "node:path";
import { describe, expect, test } from "vitest";
import { connect } from "../../src/kube/api.ts";
import { loadKubeconfig } from "../../src/kube/kubeconfig.ts";
import { listAll } from "../../src/kube/resources.ts";
import { command, fileWith, kubeconfigFor, mockApi, refusal } from "../support/mock-api.js";

const apiOf = (kubeconfig, seconds = 30) => connect(loadKubeconfig({ kubeconfig }), seconds);
const pods = [..."abcde"].map((name) => ({ kind: "Pod", metadata: { name, namespace: "shop" } }));
const names = async (mock) =>
  (await listAll(apiOf(mock.kubeconfig), "Pod")).map(({ metadata }) => metadata.name).join("");

function expectOneLine({ code, stdout, stderr }, text) {
  expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(text) });
  expect(stderr).toMatch(/^native-sidecars: .*\n$/);
}

describe.each([["scan"], ["why", "job/x"], ["doctor"], ["revert"]])("%s gives one line and exit 2", (...args) => {
  test("with no cluster", async () => {
    expectOneLine(await command([...args, "--kubeconfig", fileWith("")]), "no cluster is configured");
  });

  test("with an expired token", async () => {
    const mock = await mockApi([], { intercept: () => refusal(401, "Unauthorized") });
    expectOneLine(await mock.run(...args), "log in again");
  });

  test("with no RBAC", async () => {
    const mock = await mockApi([], { intercept: ({ resource }) => refusal(403, `${resource} is forbidden`) });
    expectOneLine(await mock.run(...args), "is forbidden");
  });
});

describe("the kubeconfig", () => {
  test("files in KUBECONFIG merge as in kubectl: the first wins, and empty or missing ones are passed over", async () => {
    const { url } = await mockApi([]);
    const [empty, first, second] = ["# nothing\n", kubeconfigFor(`${url}/1`), kubeconfigFor(`${url}/2`)].map(fileWith);
    const KUBECONFIG = [`${empty}.missing`, empty, first, second].join(delimiter);
    expect(loadKubeconfig({}, { KUBECONFIG }).getCurrentCluster().server).toBe(`${url}/1`);
    expect(loadKubeconfig({ kubeconfig: second }, { KUBECONFIG }).getCurrentCluster().server).toBe(`${url}/2`);
  });

  test("--context chooses the user and the namespace, and a server's own path is kept", async () => {
    const mock = await mockApi([], { intercept: () => ({ body: { items: null } }) });
    const config = kubeconfigFor(`${mock.url}/k8s/clusters/1/`);
    config.users.push({ name: "other", user: { token: "other-token" } });
    config.contexts.push({ name: "other", context: { cluster: "mock", user: "other", namespace: "lab" } });
    expect((await command(["scan", "--kubeconfig", fileWith(config), "--context", "other"])).code).toBe(0);
    expect(mock.requests.find(({ path }) => path.endsWith("cronjobs"))).toMatchObject({
      path: "/k8s/clusters/1/apis/batch/v1/namespaces/lab/cronjobs",
      headers: { authorization: "Bearer other-token" },
    });
  });

  test("mistakes are named, and a token is never quoted", () => {
    const kubeconfig = fileWith("");
    expect(() => loadKubeconfig({ kubeconfig, context: "prod" })).toThrow('there is no context "prod"');
    expect(() => loadKubeconfig({ kubeconfig: `${kubeconfig}.missing` })).toThrow("no such file");
    const broken = fileWith("users:\n- user: {token: hunter2\n- name: x");
    expect(() => loadKubeconfig({ kubeconfig: broken })).toThrow(/": line 2 is not valid YAML$/);
  });
});

describe("the server", () => {
  test("is down", async () => {
    const mock = await mockApi([]);
    await mock.stop();
    expectOneLine(await mock.run("scan"), `cannot reach the cluster at ${mock.url}`);
  });

  test("has a password in its address", async () => {
    const { url } = await mockApi([], { intercept: () => ({ body: "<html>" }) });
    const api = apiOf(fileWith(kubeconfigFor(url.replace("//", "//me:hunter2@"))));
    await expect(listAll(api, "Pod")).rejects.toThrow(`${url} does not answer`);
  });

  test("stays silent", async () => {
    const mock = await mockApi([], { intercept: () => "silence" });
    await expect(listAll(apiOf(mock.kubeconfig, 0.1), "Pod")).rejects.toThrow("no answer for 0.1s");
  });

  test("is something else", async () => {
    const mock = await mockApi([], { intercept: () => ({ body: "<html>" }) });
    await expect(names(mock)).rejects.toThrow("does not answer as a Kubernetes API server");
  });

  test("asks for a pause", async () => {
    let calls = 0;
    const intercept = () =>
      calls++ === 0 ? { ...refusal(429, "slow down"), headers: { "retry-after": "1" } } : undefined;
    expect(await names(await mockApi(pods, { intercept }))).toBe("abcde");
  });
});

describe("paging", () => {
  test("follows the token, with a limit and no resourceVersion", async () => {
    const mock = await mockApi(pods, { pageSize: 2 });
    expect(await names(mock)).toBe("abcde");
    expect(mock.requests.map(({ query }) => query)).toEqual([
      { limit: "250" },
      { limit: "250", continue: "2" },
      { limit: "250", continue: "4" },
    ]);
  });

  test("an empty page is not the end", async () => {
    const intercept = ({ query }) =>
      query.continue ? undefined : { body: { items: [], metadata: { continue: "0" } } };
    expect(await names(await mockApi(pods, { intercept }))).toBe("abcde");
  });

  test("after 410 Gone it goes on with the new token, and lists nothing twice", async () => {
    const intercept = ({ query }) =>
      query.continue === "2" ? refusal(410, "too old", { metadata: { continue: "02" } }) : undefined;
    expect(await names(await mockApi(pods, { pageSize: 2, intercept }))).toBe("abcde");
  });

  test.each([{}, { continue: "2" }])(
    "410 Gone with no way on is an error, never a short list: %j",
    async (metadata) => {
      const intercept = ({ query }) => (query.continue ? refusal(410, "too old", { metadata }) : undefined);
      await expect(names(await mockApi(pods, { pageSize: 2, intercept }))).rejects.toThrow("expired while it was read");
    },
  );
});
