// As much of an API server as the certificate code needs: versions, conflicts, patches and watches.
import { once } from "node:events";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { ApiError } from "../../src/kube/api.ts";

function merge(object, patch) {
  const webhooks = object.webhooks?.map((webhook) => {
    const change = patch.webhooks.find(({ name }) => name === webhook.name);
    return { ...webhook, clientConfig: { ...webhook.clientConfig, ...change?.clientConfig } };
  });
  return { ...object, data: { ...object.data, ...patch.data }, webhooks };
}

export function fakeApi() {
  const objects = new Map();
  const watchers = [];
  let version = 0;

  const named = (path) => ({ metadata: { name: path.split("/").at(-1), resourceVersion: `${++version}` } });
  const selected = ({ path, query }) => `${path}/${query.fieldSelector.split("=")[1]}`;

  function put(path, object) {
    if (object) objects.set(path, { ...object, ...named(path) });
    else objects.delete(path);
    const event = object ? { type: "MODIFIED", object: objects.get(path) } : { type: "DELETED", object: named(path) };
    for (const watcher of watchers) if (watcher.path === path && !watcher.signal.aborted) watcher.onEvent(event);
    return objects.get(path);
  }

  const api = {
    get: (path) => objects.get(path),
    put,
    now: Date.now,
    writes: 0,
    conflicts: 0,
    /** Calls to a path that contains this text fail. */
    refuse: undefined,
    send: async (request) => ({ body: await api.answer(request) }),
    async answer({ method = "GET", path, query, body, patch }) {
      await yieldTurn();
      if (api.refuse && path.includes(api.refuse)) throw new ApiError(403, { message: `${path} is forbidden` });
      const object = objects.get(path);
      if (query?.fieldSelector) return { items: [objects.get(selected({ path, query }))].filter(Boolean) };
      if (patch === "apply") return object ?? put(path, body);
      if (!object) throw new ApiError(404, {});
      if (method === "GET") return object;
      const { resourceVersion = object.metadata.resourceVersion } = body.metadata ?? {};
      if (resourceVersion !== object.metadata.resourceVersion) {
        api.conflicts++;
        throw new ApiError(409, {});
      }
      api.writes++;
      return put(path, merge(object, body));
    },
    watch(request, onEvent) {
      const path = selected(request);
      watchers.push({ path, onEvent, signal: request.signal });
      // Stands for the events since the list.
      onEvent(
        objects.has(path) ? { type: "MODIFIED", object: objects.get(path) } : { type: "DELETED", object: named(path) },
      );
      return once(request.signal, "abort");
    },
  };
  return api;
}
