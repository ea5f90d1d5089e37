// Generated scripts, run in real shells before and after their workaround is taken out.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { generatedStops } from "../support/generated-stops.js";
import { script, sidecarsOf } from "../support/workloads.js";
import { fixed, PKILL, QUIT, QUITTING, SHARED_PROCESSES, signalling, TOUCH, volumes, wrapper } from "./support.js";

const folder = mkdtempSync(join(tmpdir(), "workarounds-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** Every way to stop the helper leaves this file. */
const marker = join(folder, "done");
const program = (name, text) => writeFileSync(join(folder, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
program("step", 'echo "step $1"; exit "$1"');
program("curl", ': > "${0%/*}/done"');
program("pkill", ': > "${0%/*}/done"');
program("cloud_sql_proxy", 'echo "$PWD $MODE $*"; echo "parent $PPID" >&2; : > "${0%/*}/done"');

const sample = (arbitrary, runs) =>
  fc.sample(arbitrary, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? runs) });

describe.each(["/bin/sh", "/bin/bash"].filter(existsSync))("%s", (shell) => {
  function run(text, work = 0) {
    rmSync(marker, { force: true });
    const { status, stdout, stderr } = spawnSync(shell, ["-c", text.replaceAll("/signal/done", marker)], {
      env: { PATH: `${folder}:/usr/bin:/bin`, WORK: String(work) },
      encoding: "utf8",
      // With a socket for its input, bash would read ~/.bashrc.
      stdio: ["ignore", "pipe", "pipe"],
      timeout: 10_000,
    });
    return { status, stdout, stderr };
  }

  test.each([
    ["a quit call", [QUIT, `${QUIT} || true`, `${QUIT} >/dev/null 2>&1`, `${QUIT} || exit 1`], QUITTING, {}],
    ["a signal", [PKILL, `${PKILL} || true`], { ...QUITTING, args: ["a:b:c"] }, SHARED_PROCESSES],
    ["a marker", ["touch /signal/done", "echo ok > /signal/done"], wrapper(), {}],
  ])(
    "without %s the Pod's result is the same, whether the work succeeds or fails",
    (_, stops, helper, options) => {
      const texts = sample(generatedStops(...stops), 90);
      const edited = texts.flatMap((text) => {
        const { object, spec } = fixed([signalling(script("work", text)), helper], { volumes, ...options });
        return sidecarsOf(object).length > 0 ? [[text, spec.containers[0].command[2]]] : [];
      });
      expect(edited.length).toBeGreaterThan(texts.length / 4);
      for (const [before, after] of edited) {
        expect(after).not.toMatch(/curl|pkill|signal/);
        for (const work of [0, 3]) {
          const message = `with WORK=${work},\n${before}\nbecame\n${after}`;
          const was = run(before, work);
          // A helper that was not stopped hung the Pod, which counts as a failure. A sidecar is always stopped.
          const podSucceeded = was.status === 0 && existsSync(marker);
          const now = run(after, work);
          expect(now, message).toEqual(was);
          expect(now.status === 0, message).toBe(podSucceeded);
        }
      }
    },
    60_000,
  );

  test("starts an unwrapped server as its wrapper did, in the shell's own process", () => {
    const wrappers = fc.tuple(
      fc.constantFrom("", "set -e\n", "cd /usr; export MODE=a; ", "end() { :; }; trap end TERM\n"),
      fc.constantFrom("", "MODE=b "),
      fc.constant("cloud_sql_proxy \\\n  '-instances=a:b:c=tcp:5432' &"),
      fc.constantFrom(" ", "\nPID=$!\n"),
      fc.constantFrom(
        "until [ -f /signal/done ]; do sleep 0.01; done",
        "while :; do if test -e /signal/done; then exit 0; fi; sleep 0.01; done",
      ),
    );
    for (const before of sample(wrappers, 8).map((parts) => parts.join(""))) {
      const after = fixed([TOUCH, wrapper(before)], { volumes }).spec.initContainers[0].command[2];
      expect(run(after), before).toEqual({ ...run(before), stderr: `parent ${process.pid}\n` });
    }
  });
});
