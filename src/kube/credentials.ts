// Who a request comes from. @kubernetes/client-node supplies TLS, the proxy's agent, and the credentials that stand in
// the kubeconfig itself. This adds token files, credential plugins and impersonation.
import { readFileSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import type { Cluster, KubeConfig, User } from "@kubernetes/client-node";
import { quote } from "../base/text.ts";
import { causeOf } from "../disk/problem.ts";
import { runPlugin, type Credential, type ExecPlugin } from "./exec-plugin.ts";

export interface Impersonation {
  readonly as?: string;
  readonly "as-uid"?: string;
  readonly "as-groups"?: readonly string[] | null;
  readonly "as-user-extra"?: Readonly<Record<string, readonly string[]>> | null;
}

/** A kubeconfig's user, with what the client's loader drops. */
export interface FullUser extends User {
  readonly tokenFile?: string;
  readonly plugin?: ExecPlugin;
  readonly impersonation?: Impersonation;
}

export interface FullCluster extends Cluster {
  /** What a credential plugin is told about the cluster, except for a CA that is in a file. */
  readonly forPlugin?: object;
}

export interface Credentials {
  /** The options of a request. Callers share one run of the plugin, however long it prompts. */
  readonly options: () => Promise<RequestOptions>;
  /** The server has refused these options, so the next request gets new ones. */
  readonly refused: (options: Promise<RequestOptions>) => void;
}

/** How long files are not read again, and a plugin that failed is not run again. */
const REUSE_MS = 30_000;

export function credentialsOf(config: KubeConfig): Credentials {
  const user: FullUser = config.getCurrentUser() ?? { name: "" };
  let credential: Credential | undefined;
  let current: Promise<RequestOptions> | undefined;
  let until = 0;

  async function renewed(): Promise<Credential | undefined> {
    if (user.tokenFile) return { token: readToken(user.tokenFile, credential?.token ?? user.token) };
    // As in kubectl, any other credential goes before the plugin.
    if (!user.plugin || user.token || user.username || user.certFile || user.certData) return undefined;
    if (credential && (credential.expires ?? Infinity) > Date.now()) return credential;
    credential = undefined;
    return runPlugin(user.plugin, () => describe(config.getCurrentCluster()));
  }

  async function build(): Promise<RequestOptions> {
    until = Infinity;
    try {
      const headers = impersonationHeaders(user.impersonation ?? {});
      credential = await renewed();
      const options: RequestOptions = { headers, cert: credential?.cert, key: credential?.key };
      await config.applyToHTTPSOptions(options);
      if (credential?.token) headers.Authorization = `Bearer ${credential.token}`;
      return options;
    } finally {
      until = Math.min(Date.now() + REUSE_MS, credential?.expires ?? Infinity);
    }
  }

  return {
    options: () => (current = current && until > Date.now() ? current : build()),
    refused(options) {
      if (options === current) current = credential = undefined;
    },
  };
}

/** The file is rotated by another program, and may be missing or empty for a moment. */
function readToken(path: string, lastKnown: string | undefined): string {
  try {
    const token = readFileSync(path, "utf8").trim();
    if (token === "") throw new Error("it is empty");
    return token;
  } catch (error) {
    if (lastKnown) return lastKnown;
    throw new Error(`cannot read tokenFile ${quote(path)}: ${causeOf(error)}`, { cause: error });
  }
}

const describe = (cluster: FullCluster | null): object => ({
  ...cluster?.forPlugin,
  "certificate-authority-data": cluster?.caFile ? readFileSync(cluster.caFile, "base64") : cluster?.caData,
});

function impersonationHeaders(wanted: Impersonation): OutgoingHttpHeaders {
  const extras = Object.entries(wanted["as-user-extra"] ?? {});
  const given = Object.entries({
    User: wanted.as,
    Uid: wanted["as-uid"],
    Group: wanted["as-groups"],
    ...Object.fromEntries(extras.map(([key, values]) => [`Extra-${inHeaderName(key)}`, values])),
  }).filter(([, values]) => values?.length);
  if (given.length > 0 && !wanted.as) throw new Error("as-groups, as-uid and as-user-extra need as, the user's name");
  return Object.fromEntries(
    given.map(([name, values]) => [`Impersonate-${name}`, [values ?? []].flat().map(inHeaderValue)]),
  );
}

const inHeaderName = (key: string): string =>
  key.replace(/[^\w!#$&'*+.^`|~-]/gu, (character) => Buffer.from(character).toString("hex").replace(/../g, "%$&"));

/** Node.js sends a header as Latin-1, and the API server reads it as UTF-8. */
const inHeaderValue = (value: string): string => Buffer.from(value).toString("latin1");
