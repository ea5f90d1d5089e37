// Helpers that stay in `containers`, and are stopped by finishing their Pod.
import { describe, expect, test } from "vitest";
import { validate } from "../../src/index.ts";
import { installation, namespace } from "../commands/objects.js";
import { submit } from "../support/admission.js";
import { command, fileWith, mockApi } from "../support/mock-api.js";
import { cronJob, job, jobPod, PRIVATE, PROXY, script, sharing, sidecarsOf, WORK } from "../support/workloads.js";

const config = { helpers: [{ name: PRIVATE.name, move: false }] };
const finishing = { config, watcherFinishes: true };
const volumes = [{ name: "shared", emptyDir: {} }];
const uploader = sharing(script("upload", "until [ -f /shared/done ]; do sleep 1; done; ./upload; sleep infinity"));
const withUploader = job([sharing(script("work", "./dump; touch /shared/done")), PRIVATE, uploader], { volumes });
const WILL_FINISH = /"extra" never exits, so the watcher will finish the Pod.*move: false.*\[blocking-helper\]/;

describe("a helper with move: false", () => {
  test.for(["convert", "convert-pods"])("is admitted with a warning in %s, where the watcher finishes", (mode) => {
    for (const make of [job, cronJob]) {
      const { allowed, warnings, object } = submit(mode, make([WORK, PRIVATE, PROXY]), finishing);
      expect([allowed, sidecarsOf(object)]).toEqual([true, mode === "convert" ? ["db"] : []]);
      expect(warnings).toContainEqual(expect.stringMatching(WILL_FINISH));
    }
  });

  test.for([
    ["convert", { config }],
    ["enforce", finishing],
  ])("is rejected in %s where it does not, and the message says what the watcher needs", ([mode, options]) => {
    expect(submit(mode, job([WORK, PRIVATE]), options)).toMatchObject({
      allowed: false,
      message: expect.stringContaining("only with watcher.finish, in the modes convert and convert-pods"),
    });
  });

  test("is rejected beside a helper that the watcher may not stop", () => {
    const { allowed, message, warnings } = submit("convert", withUploader, finishing);
    expect([allowed, warnings]).toEqual([false, []]);
    expect(message).toMatch(/2 errors[^]*"extra"[^]*"upload"/);
  });

  test("gives no Event that its Pod will hang, unless it will", () => {
    const hangIn = (mode, options) => submit(mode, jobPod([WORK, PRIVATE]), options).hang?.job.name;
    expect([hangIn("convert", finishing), hangIn("convert", { config }), hangIn("warn", finishing)]).toEqual([
      undefined,
      "parent",
      "parent",
    ]);
  });

  test("blocks no edit once finishing is switched off", () => {
    const stored = cronJob([WORK, PRIVATE]);
    expect(
      submit("convert", cronJob([WORK, PRIVATE], { cronSpec: { suspend: true } }), { config, oldObject: stored })
        .allowed,
    ).toBe(true);
  });

  test.for([
    [["serve", "--watcher-finishes"], false],
    [["serve"], true],
  ])("is foreseen by scan as the installed webhook would judge it: %j", async ([args, rejected]) => {
    const objects = installation(JSON.stringify(config));
    objects.at(-1).spec.template.spec = { containers: [{ name: "webhook", args }] };
    const nightly = cronJob([WORK, PRIVATE], { metadata: { namespace: "shop", uid: "uid" } });
    const { workloads } = await (await mockApi([...objects, namespace("shop", "warn"), nightly])).json("scan");
    expect(workloads).toMatchObject([{ modes: { convert: { rejected }, enforce: { rejected: true } } }]);
  });

  test("gets the same verdict from check and from the library", async () => {
    const object = job([WORK, PRIVATE]);
    const check = (...flags) =>
      command(["check", fileWith(object), "--config", fileWith(config), "--mode=convert", ...flags]);
    expect([(await check("--watcher-finishes")).code, (await check()).code]).toEqual([0, 1]);
    expect(validate(object, { ...finishing, mode: "convert" }).findings).toEqual(
      submit("convert", object, finishing).findings,
    );
  });
});

test("a helper that cannot start first for another reason is left to the watcher too", () => {
  const object = job([sharing(WORK), sharing(script("logs", "tail -f /shared/*.log"))], { volumes });
  const allowed = (watcherFinishes) => submit("convert", object, { watcherFinishes }).allowed;
  expect([allowed(true), allowed(false)]).toEqual([true, false]);
});

describe("a podFailurePolicy rule", () => {
  const warned = (onExitCodes, { spec } = job([WORK, PRIVATE])) => {
    const podFailurePolicy = { rules: [{ action: "FailJob", onExitCodes }] };
    const { findings } = submit("convert", { ...job([]), spec: { ...spec, podFailurePolicy } }, finishing);
    return findings.filter(({ rule }) => rule === "failure-policy-matches-sidecar");
  };

  test.each([
    { operator: "In", values: [137] },
    { operator: "NotIn", values: [1] },
  ])("that matches the exit of a helper that stays gives a warning: %j", (onExitCodes) => {
    expect(warned(onExitCodes)).toMatchObject([
      {
        severity: "warning",
        container: "extra",
        message: expect.stringContaining("left to hang"),
        remedy: 'Add containerName: "work" to its onExitCodes.',
      },
    ]);
  });

  test("gives none for the work's exit, for other codes, or for a container that is never stopped", () => {
    expect(warned({ containerName: "work", operator: "In", values: [137] })).toEqual([]);
    expect(warned({ operator: "In", values: [42] })).toEqual([]);
    expect(warned({ containerName: "upload", operator: "In", values: [137] }, withUploader)).toEqual([]);
  });
});
