// The promises of docs/architecture.md, over generated workloads.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { preview } from "../src/admission/preview.ts";
import { undoConversion } from "../src/convert/undo.ts";
import { analyze } from "../src/detect/analyze.ts";
import { treatmentOf } from "../src/detect/treatment.ts";
import * as library from "../src/index.ts";
import { report } from "../src/rules/report.ts";
import { withValue } from "../src/base/json.ts";
import { withPatch } from "../src/base/patch.ts";
import { shellWord } from "../src/base/text.ts";
import { removeWorkarounds } from "../src/unwrap/remove.ts";
import { MODES } from "../src/workload/mode.ts";
import { check, cli } from "./cli/support.js";
import { call, submit } from "./support/admission.js";
import { MAKERS, SEEDED, workloads } from "./support/arbitraries.js";
import { generatedStops } from "./support/generated-stops.js";
import { generatedWork } from "./support/generated-work.js";
import { names, PRIVATE, PROXY, script, sharing, sidecarsOf, specOf, WORK, workloadOf } from "./support/workloads.js";
import { PKILL, QUIT, QUITTING, signalling, volumes, withoutWorkarounds, wrapper } from "./unwrap/support.js";

const modes = fc.constantFrom(...MODES);
const templates = workloads([MAKERS.job, MAKERS.cronJob]);
const holds = (...args) => fc.assert(fc.property(...args), SEEDED);

test("the generated workloads are both converted and rejected", () => {
  const results = fc.sample(workloads(), SEEDED).map((object) => submit("convert", object));
  expect(results.filter(({ moved }) => moved.length > 0).length).toBeGreaterThan(results.length / 10);
  expect(results.filter(({ allowed }) => !allowed).length).toBeGreaterThan(results.length / 10);
});

test("1: work is never moved", () => {
  holds(workloads(), modes, (object, mode) => {
    expect(
      names(specOf(submit(mode, object).object).initContainers).filter((name) => name.startsWith("plain")),
    ).toEqual([]);
  });
});

test("1: generated work is neither moved nor finished, whatever it looks like", () => {
  const workers = fc.uniqueArray(generatedWork, { minLength: 1, maxLength: 3, selector: ({ name }) => name });
  const others = fc.subarray([WORK, { ...PROXY, name: "real-helper" }]);
  const makers = fc.constantFrom(MAKERS.job, MAKERS.cronJob, MAKERS.jobPod, MAKERS.pod);
  let helpersMoved = 0;
  holds(workers, others, makers, (work, rest, make) => {
    const object = make([...rest, ...work], { volumes: [{ name: "shared", emptyDir: {} }] });
    const { moved } = submit("convert", object);
    expect(moved.filter((name) => name !== "real-helper")).toEqual([]);
    helpersMoved += moved.length;
    const { containers } = analyze(workloadOf(object));
    for (const one of containers.slice(rest.length))
      expect(treatmentOf(one), one.name).toEqual({ move: "never", finish: "never" });
  });
  expect(helpersMoved).toBeGreaterThan(SEEDED.numRuns / 10);
});

test("2: a Pod, or a controller's Job, is rejected only if it could never start", () => {
  holds(workloads([MAKERS.jobPod, MAKERS.pod, MAKERS.ownedJob, MAKERS.prefectJob]), modes, (object, mode) => {
    const neverStarts = names(specOf(object).initContainers).some((name) => name.startsWith("lost"));
    expect(submit(mode, object).allowed).toBe(!neverStarts || mode === "warn" || mode === "off");
  });
});

test("2: an update that adds no error is admitted, whatever the mode was and is", () => {
  holds(templates, modes, modes, (source, before, now) => {
    const stored = call("mutate", before, source).object;
    const suspended = withValue(stored, ["spec", "suspend"], true);
    for (const update of [suspended, source]) expect(submit(now, update, { oldObject: stored }).allowed).toBe(true);
  });
});

test("2: a stored Job's template is never changed", () => {
  holds(workloads([MAKERS.job]), modes, modes, (source, before, now) => {
    const stored = call("mutate", before, source).object;
    for (const update of [stored, source])
      expect(call("mutate", now, update, { oldObject: stored }).object).toEqual(stored);
  });
});

test("3: only the move changes, and a container stays", () => {
  holds(workloads(), (object) => {
    const { object: converted, moved } = call("mutate", "convert", object);
    const [before, after] = [specOf(object), specOf(converted)];
    const wasMoved = ({ name }) => moved.includes(name);
    const sidecar = (name) => {
      const container = before.containers.find((one) => one.name === name);
      const dropped = after.initContainers.some((one) => one.name === name && !one.livenessProbe);
      const killSwitch = container.livenessProbe?.exec && dropped;
      return { ...container, restartPolicy: "Always", ...(killSwitch && { livenessProbe: undefined }) };
    };
    expect(after.containers).toEqual(before.containers.filter((one) => !wasMoved(one)));
    expect(after.containers).not.toEqual([]);
    expect(after.initContainers ?? []).toEqual([...(before.initContainers ?? []), ...moved.map(sidecar)]);

    const rest = (whole) => {
      const { path, spec, podMetadata } = workloadOf(whole);
      const annotations = Object.entries(podMetadata.annotations ?? {}).filter(
        ([key]) => !/\/(converted|original)$/.test(key),
      );
      return withValue(
        withValue(whole, [...path, "spec"], { ...spec, containers: 0, initContainers: 0 }),
        [...path, "metadata"],
        { ...podMetadata, annotations },
      );
    };
    expect(rest(converted)).toEqual(rest(object));
  });
});

test("3: converting twice equals converting once", () => {
  holds(workloads(), (object) => {
    expect(call("mutate", "convert", call("mutate", "convert", object).object).operations).toEqual([]);
  });
});

test("3: a conversion can be undone", () => {
  holds(templates, (source) => {
    expect(undoConversion(workloadOf(call("mutate", "convert", source).object))).toEqual(source);
  });
});

test("3: a CronJob that is replaced is what its new source would have made", () => {
  const cronJobs = workloads([MAKERS.cronJob]);
  holds(cronJobs, cronJobs, modes, (first, second, mode) => {
    const oldObject = call("mutate", "convert", first).object;
    const { object } = call("mutate", mode, second, { oldObject });
    expect(object).toEqual(call("mutate", mode, second).object);
    expect(call("mutate", mode, object, { oldObject }).operations).toEqual([]);
  });
});

test("4: a forecast agrees with admission", () => {
  holds(workloads([MAKERS.job, MAKERS.cronJob, MAKERS.jobPod, MAKERS.pod]), modes, (object, mode) => {
    const actual = submit(mode, object);
    expect(preview(workloadOf(object), mode).rejected).toBe(!actual.allowed);
    if (mode === "convert")
      expect(report(workloadOf(object), { mode }).moved).toEqual(
        sidecarsOf(actual.object).filter((name) => !sidecarsOf(object).includes(name)),
      );
  });
});

describe("4: the webhook, the CLI and the library", () => {
  const items = fc.sample(templates, { ...SEEDED, numRuns: SEEDED.numRuns / 4 });
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  const gist = (findings) => findings.map(({ rule, severity, container }) => [rule, severity, container]).sort();

  test("give the same verdicts and findings", () => {
    const reports = check(["-", "--verbose"], { input }).workloads;
    expect(reports).toHaveLength(items.length);
    for (const [index, object] of items.entries()) {
      const { containers, findings } = reports[index];
      const verdictOf = ({ name, verdict, evidence }) => ({ name, verdict, evidence });
      expect(containers.map(verdictOf)).toEqual(library.analyze(object).map(verdictOf));

      const [validated, admitted] = [library.validate(object), submit("enforce", object)];
      expect(gist(findings)).toEqual(gist(validated.findings));
      expect(gist(admitted.findings)).toEqual(gist(findings));
      expect(admitted.allowed).toBe(validated.valid);
    }
  });

  test("move the same containers", () => {
    const fixed = JSON.parse(cli(["fix", "-"], { input }).stdout).items;
    const foreseen = check(["-", "--mode=convert"], { input }).workloads;
    for (const [index, object] of items.entries()) {
      const converted = library.convert(object).object;
      expect(sidecarsOf(fixed[index])).toEqual(sidecarsOf(converted));
      const admitted = call("mutate", "convert", object);
      expect(foreseen[index].moved).toEqual(admitted.moved);
      // Admission leaves a template's lost policy to its author, who mends it with the other two.
      const moved = sidecarsOf(converted).filter((name) => !name.startsWith("lost"));
      expect(sidecarsOf(admitted.object).sort()).toEqual(moved.sort());
    }
  });
});

test("6: every message is one line that names its container, and has a remedy", () => {
  holds(workloads(), (object) => {
    for (const { container = "", message, remedy } of report(workloadOf(object)).findings) {
      expect(message).toContain(container);
      expect(`${message} ${remedy}`).toMatch(/^.+ [A-Z].+\.$/);
    }
  });
});

// That removing a workaround never improves a result is checked in real shells, in unwrap/real-shells.test.js.
describe("removing workarounds", () => {
  const stopping = (stop, helper, options) =>
    generatedStops(stop).map((text) => ({ containers: [signalling(script("plain", text)), helper], options }));
  const killer = { annotations: { "riskified.com/sidecars": PRIVATE.name } };
  const withWorkaround = fc
    .tuple(
      fc.oneof(
        stopping(QUIT, QUITTING),
        stopping(PKILL, PROXY, { shareProcessNamespace: true }),
        stopping("touch /signal/done", wrapper()),
        fc.constant({ containers: [{ ...WORK, name: "plain" }, PRIVATE], options: killer }),
      ),
      fc.constantFrom([], [], [{ name: "logs", image: "fluent/fluent-bit:3.2" }], [{ ...WORK, name: "plain-2" }]),
      fc.constantFrom(MAKERS.job, MAKERS.cronJob, MAKERS.pod),
    )
    .map(([{ containers, options }, more, make]) => make([...containers, ...more], { volumes, ...options }));
  const objects = fc.oneof({ weight: 3, arbitrary: withWorkaround }, workloads());
  const changes = (object) => removeWorkarounds(workloadOf(object)).patch.length > 0;

  test("the generated workarounds are both removed and kept", () => {
    const results = fc.sample(withWorkaround, SEEDED).map(changes);
    expect(results.filter(Boolean).length).toBeGreaterThan(results.length / 5);
    expect(results.filter((changed) => !changed).length).toBeGreaterThan(results.length / 5);
  });

  test("1: work is neither moved nor dropped", () => {
    const work = (object) => names(specOf(object).containers).filter((name) => name.startsWith("plain"));
    holds(objects, (object) => {
      expect(work(withoutWorkarounds(object).object)).toEqual(work(object));
    });
  });

  test("1: generated work is not moved for being stopped like a helper", () => {
    const wrapped = ({ command, args, ...container }) => {
      const line = [command ?? "./start", args ?? []].flat().map(shellWord).join(" ");
      const text = `${line} & until [ -f /shared/done ]; do sleep 1; done; kill $!`;
      return sharing({ ...container, command: ["sh", "-c", text] });
    };
    holds(generatedWork, fc.boolean(), (work, isWrapped) => {
      const first = sharing(script("first", `./run; rc=$?; touch /shared/done; pkill ${work.name}; exit $rc`));
      const object = MAKERS.job([first, isWrapped ? wrapped(work) : work], {
        volumes,
        shareProcessNamespace: !isWrapped,
      });
      expect(withoutWorkarounds(object).object).toEqual(object);
    });
  });

  test("2: no container is left that could wait for the stop, and no mount loses its volume", () => {
    holds(withWorkaround, (object) => {
      const { spec } = withoutWorkarounds(object);
      if (changes(object)) expect(names(spec.containers)).toEqual(["plain"]);
      const mounts = [...(spec.initContainers ?? []), ...spec.containers].flatMap((one) => one.volumeMounts ?? []);
      expect(names(spec.volumes)).toEqual(expect.arrayContaining(names(mounts)));
    });
  });

  test("3: removing twice equals removing once", () => {
    holds(objects, (object) => {
      const once = withoutWorkarounds(object).object;
      if (changes(object)) expect(withoutWorkarounds(once).object).toEqual(once);
    });
  });

  test("4: it moves only what the ordinary analysis of the result would move, or a killer named", () => {
    holds(withWorkaround, (object) => {
      const edited = withPatch(object, removeWorkarounds(workloadOf(object)).patch);
      const moved = sidecarsOf(withoutWorkarounds(object).object).filter((name) => name !== PRIVATE.name);
      expect(moved).toEqual(sidecarsOf(library.convert(edited).object));
    });
  });

  test("a remedy names the flag only for a helper that it makes native", () => {
    let named = 0;
    holds(objects, (object) => {
      const advised = report(workloadOf(object)).findings.filter(({ remedy }) =>
        remedy.includes("--remove-workarounds"),
      );
      named += advised.length;
      for (const { container } of advised) expect(sidecarsOf(withoutWorkarounds(object).object)).toContain(container);
    });
    expect(named).toBeGreaterThan(SEEDED.numRuns / 10);
  });
});
