import { isUtf8 } from "node:buffer";

export interface Encoding {
  /** `latin1` stands for any bytes that are not UTF-8: it gives each of them back unchanged. */
  readonly charset: "utf8" | "utf16le" | "utf16be" | "latin1";
  readonly byteOrderMark: Buffer;
}

export interface Decoded {
  readonly text: string;
  readonly encoding: Encoding;
}

export const UTF_8: Encoding = { charset: "utf8", byteOrderMark: Buffer.alloc(0) };

const MARKS = [
  { charset: "utf8", hex: "efbbbf" },
  { charset: "utf16le", hex: "fffe" },
  { charset: "utf16be", hex: "feff" },
] as const;

/** The byte that is an ellipsis on Windows would read as a line break in Latin-1. */
const [NEXT_LINE, ELLIPSIS] = ["\u0085", "…"];

export class NotText extends Error {
  override readonly name = "NotText";
  /** Enough to search for a word, whatever the width of its characters. */
  readonly ascii: string;

  constructor(message: string, bytes: Buffer) {
    super(message);
    this.ascii = bytes.toString("latin1").replace(/[^\t-~]+/g, "");
  }
}

/** Decodes a file so that `encode` gives back the same bytes. */
export function decode(bytes: Buffer): Decoded {
  const head = bytes.toString("hex", 0, 3);
  const mark = MARKS.find(({ hex }) => head.startsWith(hex));
  const byteOrderMark = Buffer.from(mark?.hex ?? "", "hex");
  const body = bytes.subarray(byteOrderMark.length);
  const guess = mark?.charset ?? unmarkedCharset(body);
  if (guess !== "utf8" && body.length % 2 !== 0)
    throw new NotText("it is UTF-16 text that ends in half a character", body);
  const charset = guess === "utf8" && !isUtf8(body) ? "latin1" : guess;
  const text = charset === "utf16be" ? Buffer.from(body).swap16().toString("utf16le") : body.toString(charset);
  if (text.includes("\0")) throw new NotText("it is not text in UTF-8 or UTF-16", body);
  return {
    text: charset === "latin1" ? text.replaceAll(NEXT_LINE, ELLIPSIS) : text,
    encoding: { charset, byteOrderMark },
  };
}

export function encode({ text, encoding: { charset, byteOrderMark } }: Decoded): Buffer {
  const plain = charset === "latin1" ? text.replaceAll(ELLIPSIS, NEXT_LINE) : text;
  const body = charset === "utf16be" ? Buffer.from(plain, "utf16le").swap16() : Buffer.from(plain, charset);
  return Buffer.concat([byteOrderMark, body]);
}

/** A manifest starts with an ASCII character, which in UTF-16 has one zero byte. */
function unmarkedCharset(bytes: Buffer): Encoding["charset"] {
  if (bytes[0] === 0) return "utf16be";
  return bytes[1] === 0 ? "utf16le" : "utf8";
}
