// Most manifests use a small part of YAML, which can be read several times as fast as the `yaml` package reads it.
// This builds the tree that the package would build. It judges nothing: any other text is left to the package.
import { Pair, Scalar, YAMLMap, YAMLSeq, type ParsedNode } from "yaml";
import { matchEnd, type Span } from "../text.ts";

export interface Tree {
  readonly root: ParsedNode | null;
  readonly comments: readonly Span[];
}

const MAX_LENGTH = 256 * 1024;
const MAX_NESTING = 50;

/** Tabs, carriage returns and the like. */
const SPECIAL = /[^\n -~\u00a1-\u2027\u2030-\ufefe]/;

const KEY = /[A-Za-z_][\w./-]{0,400}(?=:[ \n])/y;
const PLAIN = /(?:[^\s\-?:,[\]{}#&*!|>'"%@`]|-(?=\S))(?:[^\s:]|:(?=\S)| +(?=[^\s#:]))*/y;
const PLAIN_IN_BRACKETS = /(?:[\w./]|-(?=[\w-]))(?:[^\s:,[\]{}]|:(?=[\w/])| +(?=[\w-]))*/y;
const SINGLE_QUOTED = /'(?:[^'\n]|'')*'/y;
/** With only those escapes that mean the same in JSON. */
const DOUBLE_QUOTED = /"(?:[^"\\\n]|\\["\\nt])*"/y;
/** `|` or `|-`, and the lines that are indented as far as its first. */
const LITERAL = /\|(-?)\n( +)\S.*\n(?:\n*\2 *\S.*\n)*/y;
const LINE_OF_SPACES = /\n* +\n/y;

class NotSimple extends Error {}

/**
 * Reads indented maps and lists, comments, `|` texts, and scalars and brackets that end on their line.
 * The range of an indented map or list has a start only; `endOf` finds its end.
 */
export function readSimple(text: string): Tree | undefined {
  if (text.length > MAX_LENGTH || !text.endsWith("\n") || SPECIAL.test(text)) return undefined;
  try {
    return new Reader(text).document();
  } catch (error) {
    if (error instanceof NotSimple) return undefined;
    throw error;
  }
}

const END = -1;

class Reader {
  private readonly text: string;
  private readonly comments: Span[] = [];
  private position = 0;
  /** The column of the next key or dash, or `END`. */
  private column = END;

  constructor(text: string) {
    this.text = text;
  }

  document(): Tree {
    this.skipEmptyLines();
    const root = this.block(0);
    // A line that lines up with no open map or list has closed them all.
    if (this.column !== END) throw new NotSimple();
    return { root, comments: this.comments };
  }

  private block(depth: number): ParsedNode {
    if (depth > MAX_NESTING || this.column === END) throw new NotSimple();
    return this.sees("- ") ? this.list(depth + 1) : this.map(depth + 1);
  }

  private map(depth: number): ParsedNode {
    const { column, position: start } = this;
    const map = new YAMLMap();
    while (this.column === column) {
      const key = this.key();
      if (this.sees("\n") || this.sees("#")) {
        this.endLine();
        if (this.column < column || (this.column === column && !this.sees("- "))) throw new NotSimple();
        map.items.push(new Pair(key, this.block(depth)));
      } else map.items.push(new Pair(key, this.value(column)));
    }
    return placed(map, start, start);
  }

  private list(depth: number): ParsedNode {
    const { column, position: start } = this;
    const list = new YAMLSeq();
    while (this.column === column && this.sees("- ")) {
      const dash = this.position++;
      this.skipSpaces();
      this.column += this.position - dash;
      list.items.push(matchEnd(KEY, this.text, this.position) === undefined ? this.value(column) : this.map(depth));
    }
    return placed(list, start, start);
  }

  private key(): ParsedNode {
    const key = this.scalar(KEY, "PLAIN");
    this.position++;
    this.skipSpaces();
    return key;
  }

  /** What starts on the line of a key or dash in a column. */
  private value(column: number): ParsedNode {
    if (this.sees("|")) return this.literal(column);
    const node = this.inline(PLAIN, 0);
    this.endLine();
    return node;
  }

  private literal(column: number): ParsedNode {
    LITERAL.lastIndex = this.position;
    const [written = "", strip = "", indent = ""] = LITERAL.exec(this.text) ?? [];
    if (indent.length <= column) throw new NotSimple();
    const lines = written.replaceAll(`\n${indent}`, "\n").slice(`|${strip}\n`.length, strip ? -1 : undefined);
    const node = scalarOf(lines, "BLOCK_LITERAL", this.position, (this.position += written.length));
    // Whether such a line is part of the text depends on its length and on what follows.
    if (matchEnd(LINE_OF_SPACES, this.text, this.position) !== undefined) throw new NotSimple();
    this.skipEmptyLines();
    return node;
  }

  private inline(plain: RegExp, depth: number): ParsedNode {
    if (this.sees('"')) return this.scalar(DOUBLE_QUOTED, "QUOTE_DOUBLE");
    if (this.sees("'")) return this.scalar(SINGLE_QUOTED, "QUOTE_SINGLE");
    if (this.sees("[")) return this.brackets(new YAMLSeq(), "]", depth + 1);
    if (this.sees("{")) return this.brackets(new YAMLMap(), "}", depth + 1);
    return this.scalar(plain, "PLAIN");
  }

  private brackets(collection: YAMLMap | YAMLSeq, closer: string, depth: number): ParsedNode {
    if (depth > MAX_NESTING) throw new NotSimple();
    const start = this.position++;
    this.skipSpaces();
    while (!this.sees(closer)) {
      if (collection instanceof YAMLSeq) collection.items.push(this.inline(PLAIN_IN_BRACKETS, depth));
      else collection.items.push(new Pair(this.key(), this.inline(PLAIN_IN_BRACKETS, depth)));
      this.skipSpaces();
      if (this.sees(",")) this.position++;
      else if (!this.sees(closer)) throw new NotSimple();
      this.skipSpaces();
    }
    collection.flow = true;
    return placed(collection, start, ++this.position);
  }

  private scalar(pattern: RegExp, type: Scalar.Type): ParsedNode {
    const start = this.position;
    const end = matchEnd(pattern, this.text, start);
    if (end === undefined) throw new NotSimple();
    this.position = end;
    return scalarOf(unquoted(this.text.slice(start, end), type), type, start, end);
  }

  private endLine(): void {
    this.skipSpaces();
    if (!this.sees("\n") && !(this.sees("#") && this.text[this.position - 1] === " ")) throw new NotSimple();
    this.skipEmptyLines();
  }

  /** Comments count as empty. */
  private skipEmptyLines(): void {
    for (;;) {
      const lineStart = this.position;
      this.skipSpaces();
      const start = this.position;
      if (this.sees("#")) {
        this.position = this.text.indexOf("\n", start);
        this.comments.push({ start, end: this.position });
      } else if (!this.sees("\n")) {
        this.column = start === this.text.length ? END : start - lineStart;
        return;
      }
      this.position++;
    }
  }

  private skipSpaces(): void {
    while (this.text[this.position] === " ") this.position++;
  }

  private sees(text: string): boolean {
    return this.text.startsWith(text, this.position);
  }
}

function unquoted(written: string, type: Scalar.Type): string {
  if (type === "QUOTE_DOUBLE") return JSON.parse(written) as string;
  return type === "QUOTE_SINGLE" ? written.slice(1, -1).replaceAll("''", "'") : written;
}

function scalarOf(source: string, type: Scalar.Type, start: number, end: number): ParsedNode {
  const scalar = new Scalar(source);
  scalar.source = source;
  scalar.type = type;
  return placed(scalar, start, end);
}

function placed(node: Scalar | YAMLMap | YAMLSeq, start: number, end: number): ParsedNode {
  node.range = [start, end, end];
  return node as ParsedNode;
}
