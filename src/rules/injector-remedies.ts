// What an author can do about an injector's container, and about a helper that stays because of an injector.
import type { Injector } from "../detect/injector.ts";

const CONVERT_PODS = "have its Pods converted, in a namespace whose mode is convert or convert-pods";
const FINISH = 'leave it to the watcher or to "native-sidecars finish"';

const annotate = (key: string) => `annotate the Pod template with ${key}: "true"`;
const noRenewal = (domain: string) =>
  `if the secrets need no renewal, ${annotate(`${domain}/agent-pre-populate-only`)}`;

/** Remedies by the injector's name, for those that cannot be derived from the table of injectors. */
const OWN_REMEDIES: Readonly<Record<string, string>> = {
  Dapr: `use Dapr 1.18 or later, and ${annotate("dapr.io/enable-native-sidecar")}`,
  Linkerd: `${annotate("config.alpha.linkerd.io/proxy-enable-native-sidecar")}, with no proxy-wait-before-exit-seconds`,
  "App Mesh": "take the Job out of the mesh, or have the work call the proxy's /quitquitquit",
  "the NetBird operator": annotate("netbird.io/init-sidecar"),
  Vault: noRenewal("vault.hashicorp.com"),
  OpenBao: noRenewal("openbao.org"),
  Infisical: "if the secrets need no renewal, set org.infisical.com/inject-mode to init",
};

const sentence = (clause: string) => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;

export function injectorRemedy(injector: Injector, isMovedInPods = injector.treatment === "move"): string {
  const { name, switches, nativeFrom } = injector;
  const bySwitch = switches && annotate(switches.at(-1) ?? "");
  const own = OWN_REMEDIES[name] ?? bySwitch ?? (nativeFrom && `use ${nativeFrom}, which injects a native sidecar`);
  const ours = isMovedInPods ? CONVERT_PODS : FINISH;
  return own ? `${sentence(own)} ${sentence(`or else ${ours}`)}` : sentence(ours);
}

export const LEAVE_TO_WEBHOOK = sentence(`leave it where it is, and ${CONVERT_PODS}`);

export const besideInjector = ({ name, probePorts }: Injector): string =>
  sentence(`${probePorts ? "give it exec probes" : `have ${name} inject a native sidecar`}, or ${FINISH}`);
