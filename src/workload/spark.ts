// The Pod that the Spark operator puts together from a driver's or an executor's fields and its optional template.
import { valueAt, type Path } from "../base/json.ts";
import { assertShape, listOf, record, string } from "../base/schema.ts";
import { metadataAt, recordAt } from "./fields.ts";
import type { Container, KubeObject, Labels, Metadata, PodSpec, Volume } from "./objects.ts";
import { CONTAINER, CONTAINERS, POD_SPEC } from "./workload-schema.ts";

/** Spark's own container, and a variable that Spark gives it whatever its name. */
const MAINS = new Map<unknown, { name: string; variable: string }>([
  ["driver", { name: "spark-kubernetes-driver", variable: "SPARK_DRIVER_BIND_ADDRESS" }],
  ["executor", { name: "spark-kubernetes-executor", variable: "SPARK_EXECUTOR_ID" }],
]);

interface Role extends Pick<Container, "image" | "env" | "volumeMounts"> {
  readonly sidecars?: readonly Container[];
  readonly initContainers?: readonly Container[];
  readonly labels?: Labels;
  readonly annotations?: Labels;
  readonly hostNetwork?: boolean;
  readonly shareProcessNamespace?: boolean;
}

const ROLE = record({ sidecars: CONTAINERS, initContainers: CONTAINERS, labels: record(), annotations: record() });
const APPLICATION = record({ image: string, volumes: listOf(record()) });

export interface AssembledPod {
  readonly podMetadata: Metadata;
  readonly spec: PodSpec;
  /** Leads from a field of the Pod to where the object has it. */
  readonly placeOf: (field: Path) => Path;
}

/** Undefined for any other field of the application. */
export function sparkPodAt(object: KubeObject, path: Path): AssembledPod | undefined {
  const main = MAINS.get(path.at(-1));
  if (!main || valueAt(object, path) == null) return undefined;
  const [parent, templatePath] = [path.slice(0, -1), [...path, "template"]];
  const application: { image?: string; volumes?: readonly Volume[] } = recordAt(object, parent);
  const role: Role = recordAt(object, path);
  const template: Partial<PodSpec> = recordAt(object, [...templatePath, "spec"]);
  const metadata = metadataAt(object, templatePath);
  assertShape(APPLICATION, application, parent);
  assertShape(ROLE, role, path);
  assertShape(CONTAINER, role, path);
  assertShape(POD_SPEC, template, [...templatePath, "spec"]);

  const written = template.containers ?? [];
  const inits = template.initContainers ?? [];
  // Spark takes the template's first container if none has the name that it looks for.
  const own = written.find(({ name }) => name === main.name) ?? written[0] ?? { name: main.name };
  const completed = withFields(own, { ...role, image: role.image ?? application.image }, main.variable);
  const first = written.length > 0 ? written.map((one) => (one === own ? completed : one)) : [completed];

  function placeOf(field: Path): Path {
    const [top, list, index, ...rest] = field;
    if (top === "metadata")
      return valueAt(object, [...templatePath, ...field]) === undefined
        ? [...path, ...field.slice(1)]
        : [...templatePath, ...field];
    if (typeof index !== "number") return path;
    const [before, added] = list === "containers" ? [first.length, "sidecars"] : [inits.length, "initContainers"];
    if (index >= before) return [...path, added, index - before, ...rest];
    return list === "containers" && written.length === 0 ? path : [...templatePath, ...field];
  }

  return {
    podMetadata: {
      labels: { ...metadata.labels, ...role.labels },
      annotations: { ...metadata.annotations, ...role.annotations },
    },
    spec: {
      ...template,
      containers: [...first, ...(role.sidecars ?? [])],
      initContainers: [...inits, ...(role.initContainers ?? [])],
      volumes: [...(template.volumes ?? []), ...(application.volumes ?? [])],
      hostNetwork: role.hostNetwork ?? template.hostNetwork,
      shareProcessNamespace: role.shareProcessNamespace ?? template.shareProcessNamespace,
    },
    placeOf,
  };
}

/** Spark's own container, with what the role gives it. A malformed one is left for the caller to report. */
function withFields(own: Container, { image = own.image, env, volumeMounts }: Role, variable: string): Container {
  if (CONTAINER(own)) return own;
  return {
    ...own,
    image,
    env: [...(own.env ?? []), ...(env ?? []), { name: variable }],
    volumeMounts: [...(own.volumeMounts ?? []), ...(volumeMounts ?? [])],
  };
}
