// The chart's fixed names. Mutating configurations are called in the order of theirs.

/** Of the webhook's Deployment and Service, and of a namespace's ConfigMap. */
export const NAME = "native-sidecars";
/** The watcher's Deployment, in the same namespace. */
export const WATCHER = "native-sidecars-watcher";

/** The ConfigMap with the installation's config and modes, and its namespace. */
export const PUBLISHED = "native-sidecars-installation";
export const PUBLIC = "kube-public";

export const EARLY = "00-native-sidecars-early";
export const LATE = "zz-native-sidecars";
export const VALIDATING = "native-sidecars";

/** The ValidatingAdmissionPolicy that keeps a finished Pod in its phase. */
export const HOLD_PHASE_POLICY = "native-sidecars-hold-phase";
/** The namespace of the placeholders, and the Role that may make them. */
export const PLACEHOLDERS = "native-sidecars-placeholders";
/** The ValidatingAdmissionPolicy that lets only placeholders into that namespace, and keeps them Pending. */
export const HOLD_ROOM_POLICY = "native-sidecars-hold-room";

/** The ValidatingAdmissionPolicy that lets the watcher add no ephemeral container but its inspector. */
export const INSPECT_POLICY = "native-sidecars-inspect-only";

export const CONFIGURATIONS = [
  // The validating one is first, since it alone may fail closed.
  { kind: "ValidatingWebhookConfiguration", name: VALIDATING },
  { kind: "MutatingWebhookConfiguration", name: LATE },
  { kind: "MutatingWebhookConfiguration", name: EARLY },
] as const;

/** The name under which our writes appear in `managedFields`. */
export const FIELD_MANAGER = "native-sidecars";
