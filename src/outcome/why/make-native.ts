// How a helper in `containers` becomes a sidecar in later runs. `fix` is named only where it would do that.
import { quote } from "../../base/text.ts";
import type { Analysis } from "../../detect/analysis.ts";
import type { ContainerVerdict } from "../../detect/verdict.ts";
import { whyItStays } from "../../rules/remedies.ts";
import type { WhyContext } from "./cause.ts";
import { canRemoveWorkaround } from "../../detect/removal.ts";
import { injectorRemedy } from "../../rules/injector-remedies.ts";
import { HELPERS } from "../../workload/annotations.ts";
import { AS_FIX_DOES, injectorOf, manifestOf, operatorOf } from "./source.ts";

const CONVERT = "have the webhook convert the Pods";

export const makeNative = (name: string, how = AS_FIX_DOES): string =>
  `Move ${quote(name)} to initContainers with restartPolicy: Always${how}.`;

export function nativeRemedy(one: ContainerVerdict, analysis: Analysis, context: WhyContext): string {
  const { name, role } = one;
  const injector = injectorOf(one, analysis);
  const manifest = manifestOf(one, analysis, context);
  const annotate = `annotate the Pod template with ${HELPERS}: ${quote(name)}`;
  if (one.verdict === "stopped-helper" && one.workaround.strength !== "hint") {
    const replace = "Replace the workaround with a native sidecar:";
    if (injector) return `${replace} take it out by hand. ${injectorRemedy(injector)}`;
    if (manifest && canRemoveWorkaround(name, manifest))
      return `${replace} see "native-sidecars fix --remove-workarounds".`;
    return `${replace} take it out by hand, ${annotate}, and ${manifest ? 'run "native-sidecars fix"' : CONVERT}.`;
  }
  if (one.verdict !== "helper") return `To have it made a sidecar, ${annotate}.`;
  const stays = whyItStays(one);
  if (stays) return stays.remedy;
  if (injector) return injectorRemedy(injector);
  if (operatorOf(analysis, context))
    return `${makeNative(name, "")} If its CRD or operator drops that field, leave it in containers and ${CONVERT}.`;
  if (!manifest) return `Its Job's template does not have it, so a webhook adds it: ${CONVERT}.`;
  const mayBeInjected = manifest === analysis && (role === "mesh" || role === "secrets");
  return mayBeInjected ? `${makeNative(name)} If it is injected, ${CONVERT}.` : makeNative(name);
}
