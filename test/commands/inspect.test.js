import { expect, test } from "vitest";
import { SERVING } from "../inspection/pods.js";
import { exited, podWith } from "../outcome/pods.js";
import { command, mockApi, refusal } from "../support/mock-api.js";
import { PRIVATE, WORK } from "../support/objects.js";

const POD = podWith(
  [
    [WORK, exited(0)],
    [PRIVATE, SERVING],
  ],
  { metadata: { uid: "uid-a", labels: { app: "api" } } },
);
const NAMED = ["pod/task", "--inspect"];
const writesOf = ({ requests }) => requests.filter(({ method, query }) => method !== "GET" && !query.dryRun);

test.each([
  [["finish", "-A", "--inspect"], "name it"],
  [["why", "-f", "-", "--inspect"], "takes no -f"],
  [["why", "job/a", "--inspect-seconds=60"], "need --inspect"],
  [["why", "job/a", "--inspect", "--inspect-seconds=1"], "from 30 to 86400"],
])("%j is refused", async (args, words) => {
  const { code, stderr } = await command(args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
});

test("a caller without the right is told so", async () => {
  const intercept = ({ method }) =>
    method === "PATCH" ? refusal(403, "cannot patch pods/ephemeralcontainers") : undefined;
  const { code, stderr } = await (await mockApi([POD], { intercept })).run("why", ...NAMED);
  expect([code, stderr]).toEqual([2, expect.stringContaining("the inspector was refused: cannot patch")]);
});

test("an inspector that a webhook would change is not added", async () => {
  function intercept({ method, body }) {
    if (method !== "PATCH") return undefined;
    return { body: { spec: { ephemeralContainers: [{ ...body.spec.ephemeralContainers[0], image: "mirror/a" }] } } };
  }
  const api = await mockApi([POD], { intercept });
  expect((await api.run("why", ...NAMED)).stderr).toContain("--inspect-image");
  expect(writesOf(api)).toEqual([]);
});

test.each([["why"], ["finish", "--write"]])(
  "%s adds nothing to a Pod behind a Service, and says why",
  async (...args) => {
    const service = {
      kind: "Service",
      metadata: { namespace: "shop", name: "api" },
      spec: { selector: { app: "api" } },
    };
    const api = await mockApi([POD, service]);
    expect((await api.run(...args, ...NAMED)).stdout).toContain('is behind the Service "api"');
    expect(writesOf(api)).toEqual([]);
  },
);
