import { Lexer } from "yaml";

type Step = Generator<string, unknown>;

/** The private parts of the package's lexer that are used here. Its version is pinned for their sake. */
interface LexerInternals {
  /** How far the next line must be indented to continue the current value. */
  indentNext: number;
  lex(source: string): Generator<string>;
  parseQuotedScalar(): Step;
  parseFlowCollection(): Step;
}

/** Inside quotes and brackets kubectl's parser ignores indentation, where YAML 1.2 and the `yaml` package demand it. */
export class LenientLexer extends (Lexer as unknown as new () => LexerInternals) {
  override parseQuotedScalar(): Step {
    return this.atAnyIndent(super.parseQuotedScalar());
  }

  override parseFlowCollection(): Step {
    return this.atAnyIndent(super.parseFlowCollection());
  }

  private *atAnyIndent(step: Step): Step {
    const { indentNext } = this;
    this.indentNext = 0;
    const next = yield* step;
    this.indentNext = indentNext;
    return next;
  }
}
