import { FILE_HEADERS_ONLY, formatPatch } from "diff";
import { encode } from "../../disk/encoding.ts";
import type { Source } from "../../disk/read.ts";
import { pathWithin } from "./diagnostics.ts";
import { hunksOf } from "./hunks.ts";

/** A unified diff for `git apply` or `patch -p1`. Neither takes UTF-16, so the diff of such a file is only for reading. */
export function formatDiff(source: Source, fixed: string): Buffer {
  const path = pathWithin(".", source.file) ?? source.file.replace(/^\//, "");
  const wide = source.encoding.charset.startsWith("utf16");
  // The texts are compared as bytes, so that the patch holds a byte order mark or a Latin-1 comment just as the file
  // does.
  const bytesOf = (text: string): string => (wide ? Buffer.from(text) : encode({ ...source, text })).toString("latin1");
  const hunks = hunksOf(bytesOf(source.text), bytesOf(fixed));
  const names = { oldFileName: `a/${path}`, newFileName: `b/${path}`, oldHeader: undefined, newHeader: undefined };
  return Buffer.from(formatPatch({ ...names, hunks }, FILE_HEADERS_ONLY), "latin1");
}
