// The ephemeral container that looks inside a Pod. The chart's policy native-sidecars-inspect-only repeats its fields.
import { isDeepStrictEqual } from "node:util";
import type { Container } from "../workload/objects.ts";
import { SCRIPT } from "./script.ts";

export interface InspectorSettings {
  readonly image: string;
  /** The window. */
  readonly seconds: number;
}

export const DEFAULT_INSPECTOR: InspectorSettings = { image: "docker.io/library/busybox:1.37.0", seconds: 300 };

/** CPU time is counted in hundredths of a second, so a shorter window cannot tell light computing from rest. */
export const MIN_INSPECT_SECONDS = 30;
export const MAX_INSPECT_SECONDS = 86_400;

export interface EphemeralContainer extends Container {
  readonly targetContainerName?: string;
}

const PREFIX = "native-sidecars-inspect-";
const NOBODY = 65534;

/** The same in every replica, and a name can be used only once in a Pod. */
export const inspectorName = (number: number): string => `${PREFIX}${number}`;

/** 0 for a name of another form. */
export const numberInName = (name: string): number => Number(new RegExp(`^${PREFIX}([1-9]\\d?)$`).exec(name)?.[1] ?? 0);

/** It has the fields that the API server would otherwise fill in, so it equals the container that is stored. */
export const inspectorFor = (number: number, target: string | undefined, { image, seconds }: InspectorSettings) => ({
  name: inspectorName(number),
  targetContainerName: target,
  image,
  imagePullPolicy: "IfNotPresent",
  command: ["awk", SCRIPT, String(seconds)],
  resources: {},
  terminationMessagePath: "/dev/termination-log",
  terminationMessagePolicy: "File",
  // The Pod's own user may be root, or unset beside runAsNonRoot. As another user it cannot read the target's memory.
  securityContext: {
    runAsUser: NOBODY,
    runAsGroup: NOBODY,
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  },
});

/** Undefined unless the container is an inspector in every field. Anyone may give a container such a name. */
export function settingsOf(container: EphemeralContainer): InspectorSettings | undefined {
  const { name, targetContainerName, image = "", command } = container;
  const [number, settings] = [numberInName(name), { image, seconds: Number(command?.[2]) }];
  if (number === 0 || !(settings.seconds >= MIN_INSPECT_SECONDS)) return undefined;
  // The classes of @kubernetes/client-node have a prototype, and fields that are undefined.
  const plain: unknown = JSON.parse(JSON.stringify(container));
  return isDeepStrictEqual(plain, inspectorFor(number, targetContainerName, settings)) ? settings : undefined;
}
