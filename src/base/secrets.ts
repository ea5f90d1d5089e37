// Finds what looks like a password in a command line.

const NAME = String.raw`[\w.-]{0,60}(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth|credentials?)`;
const VALUE = String.raw`(?:"[^"\n]{0,500}"|'[^'\n]{0,500}'|[^\s"';&|]+)`;

/** The first group of each pattern is the text before the secret. */
const SECRETS = [
  new RegExp(String.raw`((?<![\w.-])${NAME}["']?[=:] ?)${VALUE}`, "gi"),
  new RegExp(String.raw`((?<![\w.-])--?${NAME} +)(?!-)${VALUE}`, "gi"),
  /(:\/\/[^\s:/@]{0,200}:)[^\s@]{1,500}(?=@)/g,
  /(\b(?:Bearer|Basic) )[^\s"']+/g,
];

const SECRET_FLAG = new RegExp(`^--?${NAME}$`, "i");

/**
 * The words of a command, with `mask` in place of each value that is a secret, to judge by its flag, variable or URL.
 */
export const maskSecrets = (words: readonly string[], mask: string): string[] =>
  words.map((word, index) =>
    SECRET_FLAG.test(words[index - 1] ?? "") && !word.startsWith("-")
      ? mask
      : SECRETS.reduce((text, secret) => text.replace(secret, (_, lead: string) => lead + mask), word),
  );
