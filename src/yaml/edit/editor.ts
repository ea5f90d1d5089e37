// The edits that turn a document's text into that of its draft.
import { isMap, isScalar, isSeq } from "yaml";
import { isList, isRecord } from "../../base/json.ts";
import { columnOf, indentAt, lineBreakOf, lineEnd, lineStart, matchEnd } from "../text.ts";
import { applyEdits, insert, remove, type Edit, type Span } from "../../base/edits.ts";
import type { Document } from "../document.ts";
import { endOfNode } from "../locate.ts";
import { newChildren, type Collection, type Slot } from "./draft.ts";
import { gapOf, itemsOf, nextToken, separatorRemovals, startsLine, type Item } from "./items.ts";
import { DEFAULT_LAYOUT, layoutIn, type Layout } from "./layout.ts";
import {
  appendInBrackets,
  asBlockItem,
  asFlowLines,
  asFlowText,
  cutOut,
  hadOwnLines,
  insertInBrackets,
  type Piece,
} from "./pieces.ts";
import { inlineScalar, literalScalar, editChangedWords } from "./scalars.ts";

type Origin = NonNullable<Slot["origin"]>;

/** Where an item or entry is written. */
interface Site extends Layout {
  /** Between brackets. */
  readonly flow: boolean;
  /** What stands before its dash or key. */
  readonly indent: string;
  /** It is JSON with one value a line. */
  readonly spread: boolean;
}

/** A value's text: what follows its key or dash on the same line, and the whole lines below. */
interface Written {
  readonly head: string;
  readonly lines: string;
}

const isInside = (inner: Span, outer: Span): boolean => inner.start >= outer.start && inner.end <= outer.end;
const staysPut = (slot: Slot): boolean => slot.origin !== undefined && !slot.moved;
const isIndented = ({ origin }: Slot): boolean => origin !== undefined && !origin.collection.flow;
const isCollection = (value: unknown): boolean => isList(value) || isRecord(value);

export class Editor {
  private readonly document: Document;
  private readonly text: string;
  private readonly lineBreak: string;
  private readonly root: Slot;
  private readonly items = new Map<Collection, Item[]>();
  /** The items and entries whose text is in the result, whether they move or not. */
  private readonly surviving = new Map<Item, Slot>();

  /** The document's text must end in a line break. */
  constructor(document: Document, root: Slot) {
    this.document = document;
    this.text = document.text;
    this.lineBreak = lineBreakOf(document.text);
    this.root = root;
    const note = (slot: Slot): void => {
      if (slot.origin) this.surviving.set(this.itemAt(slot.origin), slot);
      slot.children?.forEach(note);
    };
    note(root);
  }

  edits(): Edit[] {
    const { root, text, lineBreak } = this;
    const site = { ...DEFAULT_LAYOUT, flow: false, indent: "", spread: false };
    if (!this.needsNewText(root, site)) return this.editsInside(root, site);
    const span = { start: this.linesOf(root)?.start ?? root.node?.range[0] ?? 0, end: this.endOfValue(root) };
    const json = /[[{]/.test(text.charAt(span.start));
    const { head, lines } = this.write(root, { ...site, flow: json, json, step: "" });
    const comments = this.commentsLeftIn(span, -1).map((comment) => comment + lineBreak);
    return [{ ...span, text: comments.join("") + (head && lines ? head + lineBreak : head) + lines.trimEnd() }];
  }

  private itemsIn(collection: Collection): Item[] {
    const items = this.items.get(collection) ?? itemsOf(this.document, collection);
    this.items.set(collection, items);
    return items;
  }

  private itemAt({ collection, index }: Origin): Item {
    return this.itemsIn(collection)[index] as Item;
  }

  private siteOf(origin: Origin, layout: Layout): Site {
    const { start, lines } = this.itemAt(origin);
    const flow = origin.collection.flow === true;
    const indent = flow ? indentAt(this.text, start) : " ".repeat(columnOf(this.text, start));
    return { ...layout, flow, indent, spread: flow && layout.json && lines !== undefined };
  }

  /** Whether a value must be written from scratch, because no edit inside its old text gives the new one. */
  private needsNewText({ replaced, children, node }: Slot, site: Site): boolean {
    if (replaced) return true;
    if (!children || !(isMap(node) || isSeq(node))) return false;
    if (!children.some(staysPut)) return true;
    const lacksBraces = isMap(node) && node.flow === true && this.text[node.range[0]] !== "{";
    return lacksBraces || (node.flow === true && !site.flow && children.some(isIndented));
  }

  /** The edits to an item or entry that is already written, wherever it ends up. */
  private editsOf(slot: Slot, origin: Origin, layout: Layout): Edit[] {
    if (!slot.replaced && !slot.children) return [];
    const site = this.siteOf(origin, layout);
    return this.needsNewText(slot, site) ? this.replaceValue(slot, origin, site) : this.editsInside(slot, site);
  }

  private editsInside({ node, children }: Slot, outer: Layout): Edit[] {
    if (!children || !(isMap(node) || isSeq(node))) return [];
    const { text } = this;
    const layout = layoutIn(text, node, outer);
    const items = this.itemsIn(node);
    const staying = children.filter(staysPut).map((slot) => ({ slot, origin: slot.origin as Origin }));
    const kept = new Set(staying.map(({ origin }) => this.itemAt(origin)));
    const gone = new Set(items.filter((item) => !kept.has(item)));
    // Where an insertion inside an item and one after it meet, the inner insertion must come first.
    const edits = [
      ...staying.flatMap(({ slot, origin }) => this.editsOf(slot, origin, layout)),
      ...this.insertions(children, layout),
      ...items.flatMap((item, index) => (gone.has(item) ? this.removal({ collection: node, index }) : [])),
    ];
    if (node.flow) return [...edits, ...separatorRemovals(text, items, gone)];
    const [first, last] = [items[0] as Item, items.at(-1) as Item];
    if (startsLine(text, first.start) || (children[0] === this.surviving.get(first) && kept.has(first))) return edits;
    // The first entry shares its line with a dash. Edit as if spaces stood there, and let the new first line move up.
    const [start, end] = [lineStart(text, first.start), last.lines?.end ?? last.end];
    const dash = { start, end: first.start, text: kept.has(first) ? " ".repeat(first.start - start) : "" };
    return [{ start: first.start, end, text: applyEdits(text, [...edits, dash], { start, end }).trimStart() }];
  }

  /** Each run of new and moved children is inserted between the two neighbours that stay in place. */
  private insertions(children: readonly Slot[], layout: Layout): Edit[] {
    const edits: Edit[] = [];
    let previous: Origin | undefined;
    let run: Slot[] = [];
    for (const slot of [...children, undefined]) {
      if (slot && !staysPut(slot)) run.push(slot);
      else {
        if (run.length > 0) edits.push(...this.insertRun(run, previous, slot?.origin, layout));
        [previous, run] = [slot?.origin, []];
      }
    }
    return edits;
  }

  private insertRun(run: Slot[], previous: Origin | undefined, next: Origin | undefined, layout: Layout): Edit[] {
    const { text } = this;
    const neighbour = (next ?? previous) as Origin;
    const site = this.siteOf(neighbour, layout);
    const pieces = run.map((slot) => this.pieceOf(slot, site));
    const item = this.itemAt(neighbour);
    if (site.flow && next) return [insertInBrackets(text, item, pieces)];
    if (site.flow)
      return appendInBrackets(text, item, pieces, this.itemsIn(neighbour.collection).at(-1)?.comma !== undefined);
    const lines = pieces.map((piece) => ({ gap: piece.gap ?? "", text: asBlockItem(text, piece, site.indent.length) }));
    // A one-line field joins the lines above it, even where a blank line follows them.
    const joinsPrevious = !next || run.every(({ key, value }) => key !== undefined && !isCollection(value));
    if (previous && joinsPrevious)
      return [insert(this.itemAt(previous).lines?.end ?? 0, lines.map((it) => it.gap + it.text).join(""))];
    return [insert(item.lines?.start ?? 0, lines.map((it) => it.text + it.gap).join(""))];
  }

  /** A moved item takes its comments along. A deleted item's comments stay, each on a line of its own. */
  private removal(origin: Origin): Edit[] {
    const { text, lineBreak } = this;
    const item = this.itemAt(origin);
    const gap = this.gapOf(origin);
    const gaps = gap ? [remove(gap.start, gap.end)] : [];
    const { start, end } = item.lines ?? item;
    if (this.surviving.has(item)) return [remove(start, end), ...gaps];
    const indent = " ".repeat(columnOf(text, item.start));
    const span = item.lines ? { start: lineStart(text, item.start), end } : item;
    const comments = this.commentsLeftIn(span, item.start);
    const left = comments.map((it) => (item.lines ? indent + it + lineBreak : ` ${it}${lineBreak}${indent}`));
    return [{ start: span.start, end, text: left.join("") }, ...gaps];
  }

  private gapOf({ collection, index }: Origin): Span | undefined {
    if (!isSeq(collection)) return undefined;
    const stays = (item: Item): boolean => this.surviving.has(item) && !this.surviving.get(item)?.moved;
    return gapOf(this.text, this.itemsIn(collection), index, stays);
  }

  /**
   * The comments in a deleted span, except those of an item that moves out of it. `owner` is where the deleted item
   * starts.
   */
  private commentsLeftIn(span: Span, owner = span.start): string[] {
    const comments = this.document.comments.filter((comment) => isInside(comment, span));
    if (comments.length === 0) return [];
    const carried = [...this.surviving.keys()]
      .filter(({ start }) => start > owner && start < span.end)
      .map((item) => item.lines ?? item);
    return comments
      .filter((comment) => !carried.some((item) => isInside(comment, item)))
      .map(({ start, end }) => this.text.slice(start, end));
  }

  /** The lines of an indented list or map, with the comments of its first and last item. */
  private linesOf({ node }: Slot): Span | undefined {
    const items = (isMap(node) || isSeq(node)) && !node.flow ? this.itemsIn(node) : [];
    const [first, last] = [items[0]?.lines, items.at(-1)?.lines];
    return first && last && { start: first.start, end: last.end };
  }

  /** Without the last line break, which the range of a block scalar takes in. */
  private endOfValue(slot: Slot): number {
    let end = this.linesOf(slot)?.end ?? (slot.node ? endOfNode(this.text, slot.node) : 0);
    while (/[\r\n]/.test(this.text.charAt(end - 1))) end--;
    return end;
  }

  private replaceValue(slot: Slot, origin: Origin, site: Site): Edit[] {
    const { text, lineBreak } = this;
    const { node, value } = slot;
    const column = site.indent.length;
    const reworded =
      isScalar(node) && typeof value === "string" && editChangedWords(text, node, value, { ...site, column });
    if (reworded) return [reworded];

    const { head, lines } = this.write(slot, site);
    const { start, colon } = this.afterIndicator(origin);
    const hasText = node != null && node.range[0] < node.range[1];
    const span = { start, end: hasText ? this.endOfValue(slot) : start };
    const comments = this.commentsLeftIn(span);
    if (site.flow) {
      const left = comments.map((comment) => ` ${comment}${lineBreak}${site.indent} `).join("");
      return [{ ...span, text: colon + left + (slot.key === undefined ? "" : " ") + head }];
    }
    const left = comments.map((comment) => site.indent + comment + lineBreak).join("");
    const below = lineEnd(text, span.end);
    const fitsAfterDash = slot.key === undefined && !head && !left && text.slice(span.end, below).trim() === "";
    if (fitsAfterDash) return [{ start, end: below, text: ` ${lines.trimStart()}` }];
    return [{ ...span, text: head && ` ${head}` }, insert(below, head ? lines + left : left + lines)];
  }

  /** Where a value may start: after its dash or colon. Between braces a key may lack the colon. */
  private afterIndicator(origin: Origin): { start: number; colon: string } {
    const { collection, index } = origin;
    if (isSeq(collection)) return { start: this.itemAt(origin).start + (collection.flow ? 0 : 1), colon: "" };
    const keyEnd = collection.items[index]?.key.range[1] ?? 0;
    const start = matchEnd(/:/y, this.text, nextToken(this.text, keyEnd));
    return start === undefined ? { start: keyEnd, colon: ":" } : { start, colon: "" };
  }

  private pieceOf(slot: Slot, site: Site): Piece {
    const { text, lineBreak } = this;
    const { origin, key } = slot;
    const flow = origin?.collection.flow === true;
    // The old text is reused if its style, brackets or indentation, stays the same. A bracketed item also fits after a
    // dash.
    if (origin && (flow === site.flow || (flow && key === undefined))) {
      const edits = [...this.renaming(slot, origin, site), ...this.editsOf(slot, origin, site)];
      const gap = this.gapOf(origin);
      return { ...cutOut(text, this.itemAt(origin), flow, edits), gap: gap && text.slice(gap.start, gap.end) };
    }
    const { head, lines } = this.write(slot, site);
    const label = key === undefined ? "" : `${inlineScalar(key, site.json)}:`;
    const item = origin && this.itemAt(origin);
    const comments = item ? this.commentsLeftIn(item.lines ?? item, item.start) : [];
    const above = comments.map((comment) => site.indent + comment + lineBreak).join("");
    const piece = { flow: site.flow, indent: site.indent, above };
    if (site.flow)
      return { ...piece, body: `${label} ${head}`.trimStart(), rest: site.spread || above ? lineBreak : undefined };
    if (head) return { ...piece, body: `${label || "-"} ${head}${lineBreak}${lines}` };
    return { ...piece, body: label ? label + lineBreak + lines : `- ${lines.trimStart()}` };
  }

  private renaming({ key }: Slot, { collection, index }: Origin, site: Site): Edit[] {
    const written = isMap(collection) ? collection.items[index]?.key : undefined;
    if (key === undefined || !isScalar(written) || written.source === key) return [];
    return [{ start: written.range[0], end: written.range[1], text: inlineScalar(key, site.json) }];
  }

  private write(slot: Slot, site: Site): Written {
    const { value, node, key } = slot;
    const deeper = site.indent + (key === undefined && !site.flow && site.step ? "  " : site.step);
    if (!isCollection(value)) return this.writeScalar(value, { ...site, indent: deeper || "  " });
    const children = slot.children ?? newChildren(value);
    const hadBrackets = (isMap(node) || isSeq(node)) && node.flow === true && node.items.length > 0;
    const prefersBrackets = (hadBrackets || children.some((it) => it.origin)) && !children.some(isIndented);
    if (site.flow || prefersBrackets || children.length === 0) {
      const pieces = children.map((child) => this.pieceOf(child, { ...site, flow: true, indent: deeper }));
      const inner = hadOwnLines(pieces)
        ? this.lineBreak + asFlowLines(this.text, pieces, deeper, false) + site.indent
        : asFlowText(pieces);
      return { head: isList(value) ? `[${inner}]` : `{${inner}}`, lines: "" };
    }
    const indent = isList(value) && key !== undefined ? site.indent + " ".repeat(site.listIndent) : deeper;
    const lines = children.map((child) => {
      const piece = this.pieceOf(child, { ...site, step: site.step || DEFAULT_LAYOUT.step, indent });
      return asBlockItem(this.text, piece, indent.length) + (slot.origin ? "" : (piece.gap ?? ""));
    });
    return { head: "", lines: lines.join("") };
  }

  private writeScalar(value: unknown, { flow, indent, json }: Site): Written {
    const literal = flow ? undefined : literalScalar(value);
    if (!literal) return { head: inlineScalar(value, json), lines: "" };
    return {
      head: literal.header,
      lines: literal.lines.map((line) => (line && indent + line) + this.lineBreak).join(""),
    };
  }
}
