import { expect, test } from "vitest";
import { amountOf, limitOf, requestOf, resourceNamesOf } from "../../src/workload/requests.ts";

test.each([
  ["250m", 0.25],
  [2, 2],
  ["1.5Gi", 1.5 * 1024 ** 3],
  ["64Ki", 65536],
  ["2k", 2000],
  ["12e6", 12e6],
  ["1E", 1e18],
  ["1GB", 0],
  [{}, 0],
  [undefined, 0],
])("the quantity %j is %d", (quantity, amount) => expect(amountOf(quantity)).toBe(amount));

test("a Pod's request is the scheduler's", () => {
  const asking = (cpu, fields) => ({ resources: { requests: { cpu } }, ...fields });
  const sidecar = asking("1", { restartPolicy: "Always" });
  const cpu = (spec) => requestOf({ spec: { containers: [asking("2"), {}], ...spec } }, "cpu");
  expect(cpu({ initContainers: [sidecar] })).toBe(3);
  expect(cpu({ initContainers: [sidecar, asking("4")] })).toBe(5);
  expect(cpu({ initContainers: [asking("4"), sidecar] })).toBe(4);
  expect(cpu({ ...asking("8"), overhead: { cpu: "500m" } })).toBe(8.5);
});

test("any resource counts, and a limit stands in for a missing request", () => {
  const resources = { requests: { cpu: "1" }, limits: { cpu: "3", "nvidia.com/gpu": 2 } };
  const pod = { spec: { containers: [{ resources }, { resources }], overhead: { memory: "1Ki" } } };
  expect(resourceNamesOf(pod).map((name) => [name, requestOf(pod, name), limitOf(pod, name)])).toEqual([
    ["cpu", 2, 6],
    ["nvidia.com/gpu", 4, 4],
    ["memory", 1024, 0],
  ]);
});
