// Sends Events, each once and at a bounded rate.
import { hasCode, type Api } from "./api.ts";
import { apiVersionOf, pathOf, type Kind } from "./resources.ts";

const BURST = 25;
const PER_SECOND = 1;
/** When an Event is tried again. The API server refuses it while it still has the first, which is for an hour. */
const REPEAT_MS = 10 * 60_000;
export const MAX_MESSAGE = 1024;
/** Leaves room for the topic and the uid in an Event's name of 253 characters. */
const MAX_NAME_PREFIX = 100;

// These go into a URL and an object's name, and anyone who can reach the webhook's port can send a review.
const NAME = /^[a-z0-9][-a-z0-9.]{0,252}$/;
const UID = /^[-a-z0-9]{1,64}$/;

export interface Notice {
  readonly about: { readonly kind: Kind; readonly namespace: string; readonly name: string; readonly uid: string };
  /** An object gets one Event for each topic. Up to 80 lower-case letters, digits and dashes. */
  readonly topic: string;
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
}

export type EventResult = "sent" | "duplicate" | "dropped";

/** The same in every replica, so that the API server refuses all copies but the first. */
const eventName = ({ about, topic }: Notice): string =>
  `${about.name.slice(0, MAX_NAME_PREFIX).replace(/[-.]+$/, "")}.${topic}-${about.uid}`;

function eventFor(notice: Notice, now: number): object {
  const { about, type, reason, message } = notice;
  const time = new Date(now).toISOString();
  return {
    apiVersion: "v1",
    kind: "Event",
    metadata: { namespace: about.namespace, name: eventName(notice) },
    involvedObject: { apiVersion: apiVersionOf(about.kind), ...about },
    type,
    reason,
    message: message.slice(0, MAX_MESSAGE),
    source: { component: "native-sidecars" },
    reportingComponent: "native-sidecars",
    firstTimestamp: time,
    lastTimestamp: time,
    count: 1,
  };
}

/** What exceeds the rate is dropped. That, and one that failed, may be sent again. */
export function createEventSender(api: Api, { clock = Date.now, burst = BURST, perSecond = PER_SECOND } = {}) {
  /** By the Event's name, oldest first. The rate bounds its size. */
  const sentAt = new Map<string, number>();
  let tokens = burst;
  let refilledAt = clock();

  return async (notice: Notice): Promise<EventResult> => {
    const { namespace, name, uid } = notice.about;
    const [key, now] = [eventName(notice), clock()];
    for (const [sent, time] of sentAt) {
      if (now - time < REPEAT_MS) break;
      sentAt.delete(sent);
    }
    if (sentAt.has(key)) return "duplicate";

    tokens = Math.min(burst, tokens + (Math.max(now - refilledAt, 0) / 1000) * perSecond);
    refilledAt = now;
    if (tokens < 1 || !NAME.test(namespace) || !NAME.test(name) || !UID.test(uid)) return "dropped";
    tokens--;
    sentAt.set(key, now);
    try {
      await api.send({ method: "POST", path: pathOf("Event", namespace), body: eventFor(notice, now) });
      return "sent";
    } catch (error) {
      if (hasCode(error, 409)) return "duplicate";
      sentAt.delete(key);
      throw error;
    }
  };
}
