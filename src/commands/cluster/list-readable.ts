import { nameOf, type LiveObject } from "../../outcome/status.ts";
import { hasCode, unless, type Api, type ApiError, type Query } from "../../kube/api.ts";
import { list, listAll, type Kind, type Kinds } from "../../kube/resources.ts";

/** The server leaves out the Pods of services and those that have ended, which are most of a cluster. */
export const UNFINISHED_BATCH_PODS = {
  fieldSelector: "spec.restartPolicy!=Always,status.phase!=Succeeded,status.phase!=Failed",
};

export interface Forbidden {
  readonly namespace: string;
  readonly kinds: Kind[];
}

/** An object that is past a limit, or that could not be judged for another reason. */
export interface Unhandled {
  readonly namespace: string;
  readonly kind: Kind;
  readonly name: string;
  readonly message: string;
}

export function unhandled(kind: Kind, object: LiveObject, error: unknown): Unhandled {
  const cause = error instanceof Error ? error.message : String(error);
  const message = /call stack/.test(cause) ? "a value in it is nested too deeply" : cause;
  return { namespace: object.metadata?.namespace ?? "", kind, name: nameOf(object), message };
}

export interface Sweep {
  /** Visits every object of a kind that may be read. */
  each<K extends Kind>(kind: K, visit: (object: Kinds[K]) => unknown, selectors?: Query): Promise<void>;
  /** @throws the API server's refusal if nothing at all could be read. */
  forbidden(): Forbidden[];
  /** The objects whose visit threw. One tenant's object must not hide everyone else's. */
  readonly unhandled: readonly Unhandled[];
}

/** Lists in one namespace, or in all. Where a cluster-wide list is forbidden, it tries each namespace. */
export function sweep(api: Api, namespace: string | undefined): Sweep {
  const refused = new Map<string, Kind[]>();
  const failed: Unhandled[] = [];
  let refusal: ApiError | undefined;
  let readAny = false;
  let namespaces: string[] | undefined;

  async function each<K extends Kind>(kind: K, visit: (object: Kinds[K]) => unknown, selectors?: Query): Promise<void> {
    async function visitOne(object: Kinds[K]): Promise<void> {
      try {
        await visit(object);
      } catch (error) {
        failed.push(unhandled(kind, object, error));
      }
    }

    async function attempt(scope: string | undefined): Promise<void> {
      try {
        for await (const object of list(api, kind, scope, selectors)) await visitOne(object);
        readAny = true;
      } catch (error) {
        if (!hasCode(error, 403)) throw error;
        refusal ??= error;
        if (scope !== undefined) return void refused.set(scope, [...new Set([...(refused.get(scope) ?? []), kind])]);
        namespaces ??= (await listAll(api, "Namespace").catch(unless(403)))?.map(nameOf);
        if (!namespaces) throw new Error(`${error.message}; name a namespace with -n`, { cause: error });
        for (const name of namespaces) await attempt(name);
      }
    }
    await attempt(namespace);
  }

  function forbidden(): Forbidden[] {
    if (refusal && !readAny) throw refusal;
    return [...refused].map(([name, kinds]) => ({ namespace: name, kinds }));
  }

  return { each, forbidden, unhandled: failed };
}
