// The parts of Kubernetes objects that this product reads. Objects are never rebuilt from these types,
// so every field that is not named here survives a conversion.

export type Labels = Readonly<Record<string, string | undefined>>;

export interface OwnerReference {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly uid?: string;
  readonly controller?: boolean;
}

export interface ManagedFields {
  readonly manager?: string;
  readonly operation?: string;
  readonly fieldsV1?: unknown;
}

export interface Metadata {
  readonly name?: string;
  readonly generateName?: string;
  readonly namespace?: string;
  readonly uid?: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly ownerReferences?: readonly OwnerReference[];
  readonly managedFields?: readonly ManagedFields[];
}

export interface KubeObject {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly metadata?: Metadata;
  readonly spec?: unknown;
}

/** What a probe or a lifecycle hook does. */
export interface Action {
  readonly exec?: { readonly command?: readonly string[] };
  readonly httpGet?: { readonly port?: number | string; readonly host?: string };
  readonly tcpSocket?: { readonly port?: number | string; readonly host?: string };
  readonly grpc?: { readonly port?: number };
  /** Only in a probe. */
  readonly initialDelaySeconds?: number;
  readonly periodSeconds?: number;
}

export interface EnvVar {
  readonly name: string;
  /** In a file it may be an unquoted number or boolean. */
  readonly value?: string | number | boolean;
  readonly valueFrom?: unknown;
}

export interface VolumeMount {
  readonly name: string;
  readonly mountPath?: string;
  readonly subPath?: string;
  readonly readOnly?: boolean;
  readonly mountPropagation?: string;
}

export type Quantities = Readonly<Record<string, string | number | undefined>>;

export interface Resources {
  readonly requests?: Quantities;
  readonly limits?: Quantities;
}

export interface Container {
  readonly name: string;
  readonly image?: string;
  readonly command?: readonly string[];
  readonly args?: readonly string[];
  readonly workingDir?: string;
  readonly stdin?: unknown;
  readonly stdinOnce?: unknown;
  readonly tty?: unknown;
  readonly env?: readonly EnvVar[];
  readonly envFrom?: readonly unknown[];
  readonly ports?: readonly { readonly name?: string; readonly containerPort?: number; readonly hostPort?: number }[];
  readonly volumeMounts?: readonly VolumeMount[];
  readonly resources?: Resources;
  readonly livenessProbe?: Action;
  readonly readinessProbe?: Action;
  readonly startupProbe?: Action;
  readonly lifecycle?: { readonly postStart?: Action; readonly preStop?: Action };
  readonly restartPolicy?: string;
  readonly restartPolicyRules?: readonly unknown[];
  /** No such field exists, but people write it. */
  readonly sidecar?: unknown;
}

export type ContainerList = "initContainers" | "containers";

export interface Volume {
  readonly name: string;
  readonly [source: string]: unknown;
}

export interface PodSpec {
  readonly containers: readonly Container[];
  readonly initContainers?: readonly Container[];
  readonly volumes?: readonly Volume[];
  readonly restartPolicy?: string;
  readonly shareProcessNamespace?: boolean;
  readonly hostPID?: boolean;
  readonly hostNetwork?: boolean;
  readonly subdomain?: string;
  readonly activeDeadlineSeconds?: number;
}

export interface FailurePolicyRule {
  readonly action?: string;
  readonly onExitCodes?: {
    readonly containerName?: string;
    readonly operator?: string;
    readonly values?: readonly number[];
  };
}

export interface JobSpec {
  readonly activeDeadlineSeconds?: number;
  readonly podFailurePolicy?: { readonly rules?: readonly FailurePolicyRule[] };
}

export const isSidecar = (container: Pick<Container, "restartPolicy">): boolean => container.restartPolicy === "Always";
