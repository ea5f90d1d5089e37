import { quote } from "../base/text.ts";
import { hangingInjectors } from "../detect/injectors/awaited.ts";
import { switchOf } from "../detect/injectors/requests.ts";
import { injectorRemedy } from "./injector-remedies.ts";
import type { Rule } from "./rule.ts";

export const injectedHelper: Rule = {
  id: "injected-helper",
  severity: "warning",
  summary: "A template or a Pod's manifest asks for an injector whose container would hang it.",
  explanation:
    "The manifest shows only a label or an annotation, and the helper appears in each Pod. Nothing is reported if the " +
    "injector is asked for a native sidecar or for none, if something stops its container, or if the mode moves it. " +
    "It is a warning, since the injector may not be installed, or may be new enough to inject a native sidecar. " +
    "An injector that only the namespace asks for cannot be seen in a manifest. A Pod that has been admitted shows " +
    "its injected containers, and is judged by those.",
  check(analysis, { isInjected }) {
    if (isInjected) return [];
    const { workload } = analysis;
    const asker = workload.kind === "Pod" ? "the Pod" : "the template";
    return hangingInjectors(analysis).map((injector) => {
      const { name, containers, request, nativeFrom, mayExit } = injector;
      const [container] = containers;
      const mayBeNative = nativeFrom !== undefined && switchOf(injector, workload) !== "off";
      const unless = mayBeNative ? ` unless you run ${nativeFrom}` : mayExit ? " unless its config makes it exit" : "";
      return {
        container,
        path: [...workload.path, "metadata"],
        message: `container ${quote(container)} will be injected, and keeps the Pod from completing${unless}: ${asker} asks for ${name} with ${request?.key ?? ""}`,
        remedy: injectorRemedy(injector),
      };
    });
  },
};
