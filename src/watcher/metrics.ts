import { Counter, Gauge } from "prom-client";
import { createRegistry } from "../server/metrics.ts";
import { convertsPods, type Mode } from "../workload/mode.ts";
import type { Duty, Pods } from "./pods.ts";

export function createWatcherMetrics() {
  const { registry, define } = createRegistry();
  let source: { pods: Pods; dutyIn: (namespace: string) => Duty } | undefined;

  // The registry collects its metrics in the order of their definition, so this one fills in those after it.
  const watched = new Gauge({ ...define("watcher_pods", "Pods that run to completion and have not ended."), collect });
  const queued = new Gauge(define("watcher_queued_pods", "Pods that wait for the rate limit."));
  const hung = new Gauge(define("pods_hung", "Pods that are hung now.", ["namespace", "reason"]));
  const cpu = new Gauge(define("pods_hung_cpu_cores", "The CPU that they request.", ["namespace", "reason"]));
  const memory = new Gauge(define("pods_hung_memory_bytes", "The memory that they request.", ["namespace", "reason"]));
  const unfinished = new Gauge(define("pods_unfinishable", "Hung Pods that it has failed to finish.", ["namespace"]));
  const finished = new Counter(define("pods_finished_total", "Pods that it has finished.", ["namespace", "phase"]));
  const freedCpu = new Counter(define("freed_cpu_cores_total", "The CPU that those requested.", ["namespace"]));
  const freedMemory = new Counter(
    define("freed_memory_bytes_total", "The memory that those requested.", ["namespace"]),
  );
  const inspections = new Counter(define("inspections_total", "Inspectors that it has added.", ["namespace"]));
  const finishedByInspection = new Counter(
    define("pods_finished_by_inspection_total", "Finished Pods that an inspection found at rest.", [
      "namespace",
      "phase",
    ]),
  );

  function collect(): void {
    if (!source) return;
    const { pods, dutyIn } = source;
    watched.set(pods.records.size);
    queued.set(pods.queued());
    for (const gauge of [hung, cpu, memory, unfinished]) gauge.reset();
    for (const { namespace, summary, obstacle } of pods.records.values()) {
      const duty = dutyIn(namespace);
      if (!summary?.hung || duty === "none") continue;
      const labels = { namespace, reason: summary.hung.reason };
      hung.inc(labels);
      cpu.inc(labels, summary.hung.cpu);
      memory.inc(labels, summary.hung.memory);
      if (obstacle && summary.finishable && duty === "finish") unfinished.inc({ namespace });
    }
  }

  return {
    registry,
    finished,
    freedCpu,
    freedMemory,
    inspections,
    finishedByInspection,
    ready: new Gauge(define("watcher_ready", "1 once the watcher has listed the cluster's Pods.")),
    switchedOff: new Gauge(define("switched_off", "1 after an emergency command, while no hung Pod is counted.")),
    errors: new Counter(define("watcher_errors_total", "Failed calls to the API server.", ["task"])),
    /** The gauges are counted from these records at each scrape. */
    countFrom(pods: Pods, dutyIn: (namespace: string) => Duty): void {
      source = { pods, dutyIn };
    },
    /** A series starts at 0, or `increase` would miss its first Pod. It goes with its namespace. */
    modeChanged(namespace: string, mode: Mode, inspects: boolean): void {
      for (const phase of ["Succeeded", "Failed"]) {
        for (const counter of inspects ? [finished, finishedByInspection] : [finished]) {
          if (convertsPods(mode)) counter.inc({ namespace, phase }, 0);
          else counter.remove({ namespace, phase });
        }
      }
      for (const freed of [freedCpu, freedMemory]) {
        if (convertsPods(mode)) freed.inc({ namespace }, 0);
        else freed.remove({ namespace });
      }
    },
  };
}

export type WatcherMetrics = ReturnType<typeof createWatcherMetrics>;
