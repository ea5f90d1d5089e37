export type Time = string | Date;

/** Milliseconds since the epoch, or undefined for a time that is absent or unreadable. */
export function instantOf(time: Time | undefined): number | undefined {
  const instant = time == null ? NaN : new Date(time).getTime();
  return Number.isNaN(instant) ? undefined : instant;
}

/** The latest of the given times. */
export function latest(times: readonly (Time | undefined)[]): Date | undefined {
  const instants = times.map(instantOf).filter((instant) => instant !== undefined);
  return instants.length > 0 ? new Date(Math.max(...instants)) : undefined;
}

/** Never negative, since the clocks of a node and of this machine differ. 0 if either time is unknown. */
export function secondsBetween(from: Time | undefined, to: Time | undefined): number {
  const [start, end] = [instantOf(from), instantOf(to)];
  return start === undefined || end === undefined ? 0 : Math.max(0, Math.floor((end - start) / 1000));
}

const UNITS = { d: 86_400, h: 3600, m: 60, s: 1 } as const;

/** The two largest units, as kubectl prints an age: `3d4h`, `12m5s`. */
export function showDuration(seconds: number): string {
  let rest = seconds;
  const parts = Object.entries(UNITS).map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest %= size;
    return count > 0 ? `${count}${unit}` : "";
  });
  const first = parts.findIndex(Boolean);
  return first < 0 ? "0s" : parts.slice(first, first + 2).join("");
}

/** The seconds in `90s`, `10m` or `1h30m`, or undefined if the text is not of that form. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  if (!/^(\d{1,9}[dhms])+$/.test(text)) return undefined;
  const parts = [...text.matchAll(/(\d+)(.)/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNITS[unit as keyof typeof UNITS], 0);
}
