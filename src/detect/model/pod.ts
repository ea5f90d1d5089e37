// What the containers of a Pod share: volumes, files and ports. Each index is built once, and only if it is needed.
import type { Container, ContainerList, VolumeMount } from "../../workload/objects.ts";
import type { Workload } from "../../workload/workload.ts";
import { processOf, type Behaviour, type Process } from "./process.ts";
import type { Catalog } from "../../catalog/catalog.ts";
import type { CommandReader } from "../../shell/reader.ts";
import { INJECTED_VOLUME, lastActs, readOnlyVolumes, volumeFiles, withFolders, type SharedFile } from "./volumes.ts";

const STARTS_EMPTY = ["name", "emptyDir", "ephemeral"];

type Users = Map<string, Process[]>;

function usersBy(processes: readonly Process[], keys: (process: Process) => readonly string[]): Users {
  const users: Users = new Map();
  for (const process of processes) {
    for (const key of keys(process)) {
      const list = users.get(key);
      if (!list) users.set(key, [process]);
      else if (list.at(-1) !== process) list.push(process);
    }
  }
  return users;
}

const nameOf = ({ name }: VolumeMount) => name;
const readOnlyIn = ({ workload }: Pod) => readOnlyVolumes(workload.spec);

/** An injector mounts its volume in every container. They do not pass files through it, unless a script writes to it. */
const isOnlyForItsInjector = (volume: string, pod: Pod) =>
  pod.workload.kind === "Pod" && INJECTED_VOLUME.test(volume) && !pod.once(writtenVolumes).has(volume);

const writtenVolumes = (pod: Pod) =>
  new Set(pod.regular.flatMap((process) => volumeFiles(process, ["write"]).map(({ volume }) => volume)));

function mounters(pod: Pod): Users {
  const readOnly = pod.once(readOnlyIn);
  return usersBy(pod.regular, ({ container }) =>
    (container.volumeMounts ?? [])
      .map(nameOf)
      .filter((name) => !readOnly.has(name) && !isOnlyForItsInjector(name, pod)),
  );
}

const writableVolumes = (pod: Pod) => (process: Process) => pod.writableMounts(process).map(nameOf);
const mountedReadOnly = ({ regular }: Pod) =>
  new Set(
    regular.flatMap(({ container }) => container.volumeMounts?.filter(({ readOnly }) => readOnly) ?? []).map(nameOf),
  );
/** Only for the volumes that some container may just read. Any other can be filled by all its mounters. */
const fillers = (pod: Pod) =>
  usersBy(pod.regular, (process) =>
    writableVolumes(pod)(process).filter((name) => pod.once(mountedReadOnly).has(name)),
  );
/** A step that only makes folders or changes their owner leaves a volume empty. */
const mayWrite = ({ behaviour: { invocations }, behindEntrypoint }: Process) =>
  behindEntrypoint || invocations.length === 0 || invocations.some(({ activity }) => activity !== "quiet");
const initFillers = (pod: Pod) => usersBy(pod.init.filter(mayWrite), writableVolumes(pod));
const written = (process: Process) => volumeFiles(process, ["write"]).map(({ id }) => id);
const writers = (pod: Pod) => usersBy(pod.regular, written);
const filled = (process: Process) => volumeFiles(process, ["write"]).flatMap(({ id, tree }) => (tree ? id : []));
const treeWriters = (pod: Pod) => usersBy(pod.regular, filled);
const initWriters = (pod: Pod) => usersBy(pod.init, written);
const finishers = (pod: Pod) => usersBy(pod.regular, (one) => lastActs(one).map(({ use, id }) => `${use} ${id}`));
const listeners = (pod: Pod) =>
  usersBy(pod.regular, ({ container }) => (container.ports ?? []).map(({ containerPort }) => String(containerPort)));

/** A volume with no source is an `emptyDir`. */
const filledVolumes = ({ workload }: Pod) =>
  new Set(
    workload.spec.volumes
      ?.filter((volume) => Object.keys(volume).some((key) => !STARTS_EMPTY.includes(key)))
      .map(({ name }) => name),
  );

export class Pod {
  readonly workload: Workload;
  readonly #catalog: Catalog;
  readonly #read: CommandReader;
  #init?: readonly Process[];
  #regular?: readonly Process[];
  readonly #known = new Map<unknown, unknown>();

  constructor(workload: Workload, catalog: Catalog, read: CommandReader) {
    this.workload = workload;
    this.#catalog = catalog;
    this.#read = read;
  }

  /** Works something out from this Pod the first time that it is asked for, and keeps it. */
  once<T>(compute: (pod: Pod) => T): T {
    if (!this.#known.has(compute)) this.#known.set(compute, compute(this));
    return this.#known.get(compute) as T;
  }

  get init(): readonly Process[] {
    return (this.#init ??= this.#processes(this.workload.spec.initContainers ?? []));
  }

  get regular(): readonly Process[] {
    return (this.#regular ??= this.#processes(this.workload.spec.containers));
  }

  processOf({ list, index }: { readonly list: ContainerList; readonly index: number }): Process {
    return (list === "containers" ? this.regular : this.init)[index] as Process;
  }

  #processes(containers: readonly Container[]): Process[] {
    const { malformed } = this.workload;
    return containers.map((one) => processOf(malformed.has(one) ? { name: one.name } : one, this.#catalog, this.#read));
  }

  /** What another command, such as a probe's, does in a container. */
  run(argv: readonly string[], { image, env }: Process, filesExist?: boolean): Behaviour {
    return this.#read(argv, { programs: this.#catalog, image, env, filesExist });
  }

  /** The regular containers that mount a volume, unless the volume is read-only for all. */
  mounters(volume: string): readonly Process[] {
    return this.once(mounters).get(volume) ?? [];
  }

  writableMounts({ container }: Process): VolumeMount[] {
    return container.volumeMounts?.filter(({ name, readOnly }) => !readOnly && !this.once(readOnlyIn).has(name)) ?? [];
  }

  /** The regular containers that could write to a volume. */
  fillers(volume: string): readonly Process[] {
    const all = this.mounters(volume);
    return all.length > 0 && this.once(mountedReadOnly).has(volume) ? (this.once(fillers).get(volume) ?? []) : all;
  }

  /** Whether a volume is a ConfigMap, a Secret or the like, which no container can write to. */
  isConfig(volume: string): boolean {
    return this.once(readOnlyIn).has(volume);
  }

  /** The first volume that a container can write to, and whose files outlive the Pod. */
  lastingMount(process: Process): VolumeMount | undefined {
    return this.writableMounts(process).find(({ name }) => this.outlivesPod(name));
  }

  /** Whether a volume holds files, other than config, that outlive the Pod. */
  outlivesPod(volume: string): boolean {
    return this.once(filledVolumes).has(volume) && !this.isConfig(volume) && !INJECTED_VOLUME.test(volume);
  }

  /** Whether an init container may write to a volume. */
  isFilledByInit(volume: string): boolean {
    return this.once(initFillers).has(volume);
  }

  /** Whether a volume is certainly empty when the last init container has exited. */
  startsEmpty(volume: string): boolean {
    return !this.once(filledVolumes).has(volume) && !this.isFilledByInit(volume);
  }

  isShared(volume: string, process: Process): boolean {
    return this.mounters(volume).some((other) => other !== process);
  }

  /** The first volume that a container shares with another regular one. */
  sharedMount(process: Process): VolumeMount | undefined {
    return process.container.volumeMounts?.find(({ name }) => this.isShared(name, process));
  }

  /** The regular containers that declare a port. */
  listeners(port: string): readonly Process[] {
    return this.once(listeners).get(port) ?? [];
  }

  /** The regular containers whose script writes a file on a volume, or fills a folder above it. */
  writers(id: string): readonly Process[] {
    const trees = this.once(treeWriters);
    const named = this.once(writers).get(id);
    return named ?? (trees.size === 0 ? [] : withFolders(id).flatMap((folder) => trees.get(folder) ?? []));
  }

  /** The regular containers that write, or remove, a file on a volume to say that they have finished. */
  finishers(use: "write" | "remove", id: string): readonly Process[] {
    return this.once(finishers).get(`${use} ${id}`) ?? [];
  }

  /** Whether an init container writes a file on a volume. */
  isPrepared(id: string): boolean {
    return this.once(initWriters).has(id);
  }

  /** A file that a container looks for on a volume that another one can write to. */
  awaitedFile(process: Process, behaviour = process.behaviour): SharedFile | undefined {
    if (behaviour.files.length === 0 || !this.sharedMount(process)) return undefined;
    return volumeFiles(process, ["test", "read"], behaviour).find(
      ({ use, volume, id }) =>
        this.isShared(volume, process) && (use === "test" || this.writers(id).some((other) => other !== process)),
    );
  }
}
