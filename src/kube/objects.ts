// The parts of an installation's objects that are read here.
import type { Condition, LiveObject } from "../outcome/status.ts";
import type { Labels } from "../workload/objects.ts";

export interface LabelSelector {
  readonly matchLabels?: Labels;
  readonly matchExpressions?: readonly {
    readonly key: string;
    readonly operator: string;
    readonly values?: readonly string[];
  }[];
}

export interface Webhook {
  readonly name: string;
  readonly clientConfig: {
    readonly url?: string;
    readonly service?: { readonly namespace: string; readonly name: string; readonly path?: string };
    readonly caBundle?: string;
  };
  readonly namespaceSelector?: LabelSelector;
  readonly matchConditions?: readonly { readonly name: string }[];
  readonly reinvocationPolicy?: string;
  readonly rules?: readonly {
    readonly apiGroups?: readonly string[];
    readonly resources?: readonly string[];
    readonly operations?: readonly string[];
  }[];
}

export interface WebhookConfiguration extends LiveObject {
  readonly webhooks?: readonly Webhook[];
}

export interface Deployment extends LiveObject {
  readonly spec?: {
    readonly replicas?: number;
    readonly template?: {
      readonly metadata?: LiveObject["metadata"];
      readonly spec?: {
        readonly serviceAccountName?: string;
        readonly containers?: readonly { readonly args?: readonly string[] }[];
        readonly volumes?: readonly { name: string; secret?: { secretName?: string } }[];
      };
    };
  };
  readonly status?: {
    readonly replicas?: number;
    readonly updatedReplicas?: number;
    readonly readyReplicas?: number;
    readonly conditions?: readonly Condition[];
  };
}

export interface Secret extends LiveObject {
  readonly data?: Labels;
}

export interface ConfigMap extends LiveObject {
  readonly data?: Labels;
}

export interface AdmissionPolicyBinding extends LiveObject {
  readonly spec?: { readonly validationActions?: readonly string[] };
}

export interface KubeEvent extends LiveObject {
  readonly message?: string;
}
