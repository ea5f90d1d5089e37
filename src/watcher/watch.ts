// Puts the watcher together, and runs it until it is told to stop.
import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import type { Config } from "../detect/scope/config.ts";
import { DEFAULT_INSPECTOR } from "../inspection/inspector.ts";
import type { Api } from "../kube/api.ts";
import { followNamespaceConfigs } from "../kube/namespace-configs.ts";
import { diagnose } from "../outcome/diagnosis.ts";
import { cliFor } from "../outcome/kubectl.ts";
import { watcherFacts, type Limits, type Observed } from "../outcome/observed.ts";
import type { Pod } from "../outcome/status.ts";
import { close } from "../server/drain.ts";
import { buildHealth } from "../server/health.ts";
import { listen } from "../server/listen.ts";
import { ScriptCache } from "../shell/cache.ts";
import { convertsPods } from "../workload/mode.ts";
import { createActor } from "./act.ts";
import { inspectionDueAt } from "./inspect.ts";
import { createWatcherMetrics } from "./metrics.ts";
import { followModes } from "./modes.ts";
import { followPlaceholders } from "./placeholders.ts";
import { followPods, type Duty, type Pods } from "./pods.ts";

const TASKS = ["modes", "configs", "pods", "finish", "inspect", "placeholders", "events"] as const;

export interface WatchOptions {
  readonly healthPort: number;
  readonly host?: string;
  readonly config?: Config;
  readonly finish?: boolean;
  readonly inspect?: boolean;
  readonly inspectSeconds?: number;
  readonly inspectImage?: string;
  readonly delaySeconds: number;
  readonly afterSeconds: number;
  readonly podsPerSecond: number;
}

/** Rejects only if it cannot listen. Every other failure is logged and retried. */
export async function watch(api: Api, options: WatchOptions, log: Logger, stop: Promise<unknown>): Promise<void> {
  const { config = {}, finish = false, delaySeconds, afterSeconds } = options;
  const { inspectImage: image = DEFAULT_INSPECTOR.image, inspectSeconds: seconds = DEFAULT_INSPECTOR.seconds } =
    options;
  const inspect = options.inspect ? { image, seconds } : undefined;
  const metrics = createWatcherMetrics();
  const tasks = new AbortController();
  // Each of the five watches listens to it several times, which Node.js would report as a leak.
  setMaxListeners(40, tasks.signal);
  const scripts = new ScriptCache();
  let pods: Pods | undefined;
  let ready = false;

  for (const task of TASKS) metrics.errors.inc({ task }, 0);
  function onError(task: (typeof TASKS)[number], error: unknown): void {
    metrics.errors.inc({ task });
    log.error({ task, reason: error instanceof Error ? error.message : String(error) }, "a task failed");
  }
  const taskOptions = (task: (typeof TASKS)[number]) => ({ signal: tasks.signal, onError: onError.bind(null, task) });

  // Placeholders are tended for a little longer than anything else, so they have a signal of their own.
  const tending = new AbortController();
  const placeholders = followPlaceholders(api, { ...taskOptions("placeholders"), signal: tending.signal });

  async function start(): Promise<true> {
    let configsAreReadable = false;
    // No Pod is judged before these two are known.
    const [modeIn, { configOf, isOutdated }] = await Promise.all([
      followModes(api, {
        ...taskOptions("modes"),
        onChange(namespace, mode) {
          if (finish) metrics.modeChanged(namespace, mode, inspect !== undefined);
          pods?.dutyChanged(namespace);
        },
        onSwitched(offBecause) {
          metrics.switchedOff.set(offBecause ? 1 : 0);
          if (offBecause) log.warn(`switched off, and doing nothing: ${offBecause}`);
          else log.info("switched on again");
        },
      }),
      followNamespaceConfigs(api, {
        ...taskOptions("configs"),
        cluster: config,
        onAccess(refusal) {
          configsAreReadable = !refusal;
          if (refusal) log.warn({ reason: refusal.message }, "finishing nothing: may not read the namespaces' configs");
        },
        onProblem(summary, { about, message }) {
          log.warn({ namespace: about.namespace, reason: message }, summary);
        },
        onChange: (namespace) => pods?.configChanged(namespace),
      }),
    ]);
    function dutyIn(namespace: string): Duty {
      const mode = modeIn(namespace);
      if (mode === "off") return "none";
      return finish && convertsPods(mode) ? "finish" : "report";
    }
    // The newer config may call any container work. The namespace's Pods are visited again once it is in force.
    const dutyNowIn = (namespace: string): Duty => (isOutdated(namespace) ? "none" : dutyIn(namespace));
    // An inspector changes the Pod, which the modes that only warn never do.
    const inspectsIn = (namespace: string): boolean =>
      inspect !== undefined && configsAreReadable && !isOutdated(namespace) && convertsPods(modeIn(namespace));
    /** Anyone may read an Event, so its advice has to hold for the role `edit`. */
    function limitsOfReader(namespace: string): Limits {
      const watcher = configsAreReadable
        ? watcherFacts({ watcherFinishes: finish, delaySeconds, afterSeconds }, modeIn(namespace))
        : { idleBecause: "the watcher may not read the namespace's config" };
      return { mayAnnotate: true, watcher };
    }
    function diagnoseNow(pod: Pod, observed?: Observed) {
      const namespace = pod.metadata?.namespace ?? "";
      const now = new Date(api.now());
      const judging = { config: configOf(namespace), scripts, now, delaySeconds, afterSeconds, inspect };
      return diagnose(pod, judging, observed && { ...observed, limits: limitsOfReader(namespace) });
    }

    pods = followPods(api, {
      ...taskOptions("pods"),
      perSecond: options.podsPerSecond,
      onListed(count) {
        log.info({ pods: count }, "listed");
      },
      dutyIn: dutyNowIn,
      inspectionDueAt: (record, duty) => (inspectsIn(record.namespace) ? inspectionDueAt(record, duty) : Infinity),
      diagnose: diagnoseNow,
      act: createActor(api, {
        log,
        metrics,
        dutyIn: dutyNowIn,
        diagnose: diagnoseNow,
        cli: cliFor({ after: afterSeconds }),
        configsAreReadable: () => configsAreReadable,
        inspect,
        inspectsIn,
        onError,
      }),
    });
    metrics.countFrom(pods, dutyIn);
    await pods.synced;
    return true;
  }

  const health = buildHealth(metrics.registry, () => (ready ? undefined : "starting"));
  try {
    await health.ready();
    // Probes are answered first: waiting for the API server is no reason to be restarted.
    const healthPort = await listen(health.server, options.healthPort, options.host);
    ready = await Promise.race([start(), stop.then(() => false)]);
    if (ready) {
      metrics.ready.set(1);
      log.info({ healthPort, finish, inspect, delaySeconds, afterSeconds }, "watching");
      await stop;
    }
  } finally {
    tasks.abort();
    // A Pod that has just been finished still gets its Event.
    await Promise.all([pods?.close(), close(health.server)]);
    if (finish) await placeholders.drain();
    tending.abort();
  }
  log.info("stopped");
}
