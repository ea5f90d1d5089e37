/** The namespace label that switches the webhooks on. */
export const MODE_LABEL = "native-sidecars/mode";

export const MODES = ["convert", "convert-pods", "enforce", "warn", "off"] as const;

export type Mode = (typeof MODES)[number];

export const isMode = (value: unknown): value is Mode => MODES.includes(value as Mode);

export const convertsPods = (mode: Mode): boolean => mode === "convert" || mode === "convert-pods";
