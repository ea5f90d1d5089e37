import type { Api } from "../../kube/api.ts";
import type { Deployment } from "../../kube/objects.ts";

interface Right {
  readonly verb: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly name?: string;
  /** With none: all namespaces. */
  readonly namespace?: string;
}

/** Whether a Deployment's service account has a right. The review stores nothing. */
export async function hasRight(api: Api, { metadata, spec }: Deployment, resourceAttributes: Right): Promise<boolean> {
  const namespace = metadata?.namespace ?? "";
  const user = `system:serviceaccount:${namespace}:${spec?.template?.spec?.serviceAccountName ?? "default"}`;
  const groups = ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${namespace}`];
  const { body } = await api.send<{ status?: { allowed?: boolean } }>({
    method: "POST",
    path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    body: { spec: { user, groups, resourceAttributes } },
  });
  return body.status?.allowed === true;
}
