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

const masked = (word: string, secrets: readonly RegExp[], mask: string): string =>
  secrets.reduce((text, secret) => text.replace(secret, (_, lead: string) => lead + mask), word);

/**
 * The words of a command, with `mask` in place of each value that is a secret, to judge by its flag, variable or URL.
 */
export const maskSecrets = (words: readonly string[], mask: string): string[] =>
  words.map((word, index) =>
    SECRET_FLAG.test(words[index - 1] ?? "") && !word.startsWith("-") ? mask : masked(word, SECRETS, mask),
  );

/** Forms in which nothing calls the value a secret. The first group of each is again the text before it. */
const UNNAMED_SECRETS = [
  // The rest of a word that starts with a secret's flag. No shell reads it, so `&` or a space does not end the value.
  new RegExp(`^(--?${NAME}=).+`, "gis"),
  // A DSN with no scheme, as in `app:hunter2@tcp(db)/shop`.
  /((?<![^\s="'])[\w.-]{1,200}:)(?!\/\/)[^\s@]{1,500}(?=@)/g,
  // A URL whose user is a token.
  /(:\/\/)[^\s:/@]{16,500}(?=@)/g,
  // `curl -u app:hunter2`
  /((?<!\S)(?:-u|--user)[ =][^\s:]{1,200}:)[^\s"']+/g,
  // `mysql -phunter2` and `redis-cli -a hunter2`, but no port, address, path or flag such as `-port=80`.
  /((?<!\S)-(?:[pa] +|p(?![a-z_-]{0,60}(?:[=\s]|$))))(?![-/.]|[\d.:]{1,60}(?:\s|$))[^\s"';&|]+/g,
  // A variable with such a word anywhere in its name, as in `SECRET_KEY_BASE=`.
  /(\b[A-Z\d_]{0,60}(?:PASS|SECRET|TOKEN|KEY)[A-Z\d_]{0,60}=)[^\s"';&|]+/g,
  // A UUID, which many services issue as a key.
  /((?<![\da-f]))[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi,
  // A long run of letters and digits, as in a key or a webhook's URL.
  /((?<![A-Za-z\d]))(?=[A-Za-z]{0,200}\d)(?=\d{0,200}[A-Za-z])[A-Za-z\d]{20}[\w+/=.-]*/g,
];

/** As `maskSecrets`, and also what only has the form of a secret. For text that is kept, where masking too much costs little. */
export const maskPossibleSecrets = (words: readonly string[], mask: string): string[] =>
  maskSecrets(words, mask).map((word, index) => {
    const flag = /^(-[pau]|--user)$/.test(words[index - 1] ?? "") ? `${words[index - 1] ?? ""} ` : "";
    return masked(flag + word, UNNAMED_SECRETS, mask).slice(flag.length);
  });
