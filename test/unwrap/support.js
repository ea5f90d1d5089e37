// Jobs with a workaround, and what `fix --remove-workarounds` makes of them.
import { applyPlan } from "../../src/convert/apply.ts";
import { planConversion } from "../../src/convert/plan.ts";
import { removeWorkarounds } from "../../src/unwrap/remove.ts";
import { job, PROXY, script, sharing, specOf, workloadOf } from "../support/workloads.js";

export const volumes = [{ name: "shared", emptyDir: {} }];
export const SHARED_PROCESSES = { shareProcessNamespace: true };

export const SERVER = "/cloud_sql_proxy -instances=a:b:c=tcp:5432";
export const WATCH = "PID=$!\nwhile true; do\n  if [ -f /signal/done ]; then kill $PID; exit 0; fi\n  sleep 1\ndone\n";
export const QUITTING = { ...PROXY, args: ["--quitquitquit", "a:b:c"] };
export const QUIT = "curl -sX POST localhost:9091/quitquitquit";
export const PKILL = "pkill cloud-sql-proxy";

export const signalling = (container) => sharing(container, "/signal");
export const wrapper = (text = `${SERVER} &\n${WATCH}`) => signalling(script("db", text));
export const TOUCH = signalling(script("work", "./run && touch /signal/done"));

export function withoutWorkarounds(source, options) {
  const { analysis, cautions } = removeWorkarounds(workloadOf(source), options);
  const object = applyPlan(analysis.workload, planConversion(analysis, "source"));
  return { source, object, spec: specOf(object), cautions: cautions.join("\n") };
}

export const fixed = (containers, options) => withoutWorkarounds(job(containers, options));
