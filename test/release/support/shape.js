// A shape is a sorted list of facts, so "nothing was removed or changed" means that one list holds the other.

/** Under these keys a caller compares the value, so each value that occurs is part of the shape. */
const ENUMERATED = /^(verdict|list|rule|severity|state|status|result|topic|level|action|phase|needs)$/;

/** A `reason` is either a sentence for a person, or one CamelCase word as in Kubernetes. */
const isEnumerated = (key, text) => ENUMERATED.test(key) || (key === "reason" && /^[A-Z]\w+$/.test(text));

function* factsOf(value, path, key) {
  if (value === undefined) return;
  const type = Array.isArray(value) ? "list" : value === null ? "null" : typeof value;
  yield `${path}: ${type}`;
  if (type === "string" && isEnumerated(key, value)) yield `${path} = ${value}`;
  if (type === "list") for (const item of value) yield* factsOf(item, `${path}[]`, key);
  if (type === "object")
    for (const [name, item] of Object.entries(value)) yield* factsOf(item, `${path}.${name}`, name);
}

export const sorted = (facts) => [...new Set(facts)].sort();

/** Every path in any of the values, with its type. One corrected verdict among many inputs leaves it as it is. */
export const shapeOf = (name, values) => sorted(values.flatMap((value) => [...factsOf(value, name)]));

/** Every leaf with its value. A list gives one fact for each item, so it may grow. */
export function leavesOf(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, `${path}[]`));
  if (typeof value !== "object" || value === null) return [`${path} = ${value}`];
  return Object.entries(value).flatMap(([key, item]) => leavesOf(item, `${path}.${key}`));
}

/** Our metrics in a scrape: their types, and the values of their labels. */
export function metricsIn(text) {
  const labels = [...text.matchAll(/^(native_sidecars_\w+)\{(.*)\}/gm)].flatMap(([, name, pairs]) =>
    pairs.split(",").map((pair) => `metric ${name}{${pair.startsWith("le=") ? "le" : pair}}`),
  );
  return [...labels, ...text.match(/(?<=^# )TYPE native_sidecars_.*/gm)];
}
