import { Lexer } from "yaml";

type Step = Generator<string, unknown>;

/**
 * The private parts of the package's lexer that are used here. Its version is pinned for their sake.
 *
 * The public API cannot read what kubectl reads, whatever its `version` and `strict` options say. It refuses a quoted
 * or bracketed value whose later lines are indented less than its key, and `[apply, -f, -]`. It reads `[copy, remote:]`
 * as holding a map. The lexer decides all of these, and it has neither options nor hooks.
 */
interface LexerInternals {
  /** How far the next line must be indented to continue the current value. */
  indentNext: number;
  flowLevel: number;
  pos: number;
  peek(length: number): string;
  lex(source: string): Generator<string>;
  parseQuotedScalar(): Step;
  parseFlowCollection(): Step;
  parsePlainScalar(): Step;
  pushIndicators(): Step;
  pushCount(length: number): Step;
}

/** Reads quotes and brackets as kubectl's parser does, where that differs from YAML 1.2 and the `yaml` package. */
export class LenientLexer extends (Lexer as unknown as new () => LexerInternals) {
  override parseQuotedScalar(): Step {
    return this.atAnyIndent(super.parseQuotedScalar());
  }

  override parseFlowCollection(): Step {
    return this.atAnyIndent(super.parseFlowCollection());
  }

  /** The dash in `[apply, -f, -]` and `{file: -}` is text. The caller handles `: ` itself, and calls this again. */
  override pushIndicators(): Step {
    const leave = this.isLastInItem("-") || (this.flowLevel > 0 && this.peek(2) === ": ");
    return leave ? this.pushCount(0) : super.pushIndicators();
  }

  /** The colon in `[copy, remote:]` is text. */
  override parsePlainScalar(): Step {
    return this.flowLevel > 0 ? this.withFinalColon(super.parsePlainScalar()) : super.parsePlainScalar();
  }

  private isLastInItem(character: string): boolean {
    return this.flowLevel > 0 && this.peek(1) === character && /^.[,\]}]/.test(this.peek(2));
  }

  private *withFinalColon(step: Step): Step {
    const [marker = "", text = ""] = [...step];
    const colon = this.isLastInItem(":") ? ":" : "";
    this.pos += colon.length;
    yield marker;
    yield text + colon;
    return "flow";
  }

  private *atAnyIndent(step: Step): Step {
    const { indentNext } = this;
    this.indentNext = 0;
    const next = yield* step;
    this.indentNext = indentNext;
    return next;
  }
}
