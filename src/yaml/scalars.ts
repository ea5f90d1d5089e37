// Scalars as kubectl's parser (go-yaml v2) resolves them: YAML 1.1, but dates and base 60 numbers stay text.
import type { Scalar } from "yaml";

export type Primitive = string | number | boolean | null;

const spellings = (words: string, value: Primitive): [string, Primitive][] =>
  words.split(" ").map((word) => [word, value]);

const WORDS = new Map([
  ...spellings("y Y yes Yes YES true True TRUE on On ON", true),
  ...spellings("n N no No NO false False FALSE off Off OFF", false),
  ...spellings(" ~ null Null NULL", null),
]);

const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const TYPED = /^tag:yaml\.org,2002:(int|float|bool|null)$/;

export function scalarValue({ source = "", type, tag }: Scalar): Primitive {
  if (tag === undefined) return type === "PLAIN" ? resolvePlain(source) : source;
  if (tag === "tag:yaml.org,2002:binary") return Buffer.from(source, "base64").toString();
  return TYPED.test(tag) ? resolvePlain(source) : source;
}

export function resolvePlain(source: string): Primitive {
  const word = WORDS.get(source);
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(source)) return source;
  const digits = source.replaceAll("_", "");
  const [, sign, integer] = INTEGER.exec(digits) ?? [];
  if (integer) {
    const size = Number(integer.replace(/^0(?=\d)/, "0o"));
    return sign === "-" ? 0 - size : size;
  }
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : source;
}
