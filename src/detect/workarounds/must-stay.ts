/** Thrown where taking a workaround out is not plainly safe. The message completes "It stays, because ...". */
export class MustStay extends Error {
  /** What a person can do instead, as a sentence. Without one, the advice is to make the edit by hand. */
  readonly remedy: string | undefined;

  constructor(reason: string, remedy?: string) {
    super(reason);
    this.remedy = remedy;
  }
}
