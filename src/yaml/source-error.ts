/** Why a text cannot be read or edited. The message never quotes a value, which may be a secret. */
export class SourceError extends Error {
  override readonly name = "SourceError";
  /** Counted from the start of the document. */
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}
