import { CORE } from "./entries/core.ts";
import type { Entry } from "./entry.ts";

export const catalogEntries = (): readonly Entry[] => CORE;
