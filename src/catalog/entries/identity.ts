import { bitnami, type Entry, type OwnWork, type Program } from "../entry.ts";

const REALM_MIGRATION: OwnWork = {
  does: "exports or imports realms when it starts",
  when: [
    "-Dkeycloak.migration.action",
    "$JAVA_OPTS=*keycloak.migration.action*",
    "$JAVA_OPTS_APPEND=*keycloak.migration.action*",
  ],
};

const KEYCLOAK: Program = {
  exits: ["--dry-run", "--help-all"],
  exitVariables: [{ name: "KC_DRY_RUN" }],
  switches: ["-v", "--verbose"],
  ownWork: [REALM_MIGRATION],
};

export const IDENTITY: readonly Entry[] = [
  {
    id: "aws-sigv4-proxy",
    title: "the AWS SigV4 proxy",
    role: "proxy",
    images: ["public.ecr.aws/aws-observability/aws-sigv4-proxy"],
    distinctive: ["aws-sigv4-proxy"],
    run: [{ names: ["aws-sigv4-proxy"], switches: ["-v"], listens: [{ port: 8080, setBy: ["--port"] }] }],
    sources: ["awslabs/aws-sigv4-proxy Dockerfile"],
  },
  {
    id: "oauth2-proxy",
    title: "OAuth2 Proxy",
    role: "proxy",
    frontsWork: true,
    images: ["quay.io/oauth2-proxy/oauth2-proxy"],
    distinctive: ["oauth2-proxy"],
    run: [
      {
        names: ["oauth2-proxy"],
        exits: ["--config-test", "--convert-config-to-alpha"],
        listens: [
          {
            port: 4180,
            loopback: true,
            setBy: ["$OAUTH2_PROXY_HTTP_ADDRESS", "--http-address"],
            // With a certificate it opens its HTTPS port alone.
            unless: ["--tls-cert-file", "$OAUTH2_PROXY_TLS_CERT_FILE"],
          },
        ],
        signs: ["--upstream", "--provider"],
        configuredBy: ["--config", "--alpha-config"],
      },
    ],
    sources: ["oauth2-proxy/oauth2-proxy Dockerfile", "oauth2-proxy/oauth2-proxy pkg/apis/options/legacy_options.go"],
  },
  {
    id: "kube-rbac-proxy",
    title: "kube-rbac-proxy",
    role: "proxy",
    frontsWork: true,
    images: ["quay.io/brancz/kube-rbac-proxy", "gcr.io/kubebuilder/kube-rbac-proxy"],
    distinctive: ["kube-rbac-proxy"],
    run: [
      { names: ["kube-rbac-proxy"], listens: [{ setBy: ["--insecure-listen-address", "--secure-listen-address"] }] },
    ],
    sources: ["brancz/kube-rbac-proxy Dockerfile"],
  },
  {
    id: "azure-identity-proxy",
    title: "Azure's workload identity proxy",
    role: "secrets",
    images: [
      "mcr.microsoft.com/oss/azure/workload-identity/proxy",
      "mcr.microsoft.com/oss/v2/azure/workload-identity/proxy",
    ],
    run: [
      {
        localNames: ["proxy"],
        exits: ["--probe"],
        listens: [{ port: 8000, loopback: true, setBy: ["--proxy-port"] }],
        check: { command: ["/proxy", "--probe"], portFlag: "--proxy-port" },
      },
    ],
    sources: ["Azure/azure-workload-identity cmd/proxy/main.go"],
  },
  {
    id: "aws-roles-anywhere",
    title: "the IAM Roles Anywhere helper",
    role: "secrets",
    images: ["public.ecr.aws/rolesanywhere/credential-helper"],
    run: [
      {
        names: ["aws_signing_helper"],
        signs: ["--trust-anchor-arn"],
        serves: ["serve", "update"],
        exits: ["--once"],
        listens: [{ port: 9911, loopback: true, setBy: ["--port"], when: ["serve"] }],
      },
    ],
    sources: [
      "aws/rolesanywhere-credential-helper cmd/update.go",
      "aws/rolesanywhere-credential-helper docker_image_resources/Dockerfile",
    ],
  },
  {
    id: "aws-es-proxy",
    title: "aws-es-proxy",
    role: "proxy",
    images: ["abutaha/aws-es-proxy"],
    distinctive: ["aws-es-proxy"],
    defaultArgs: ["-h"],
    run: [
      {
        names: ["aws-es-proxy"],
        signs: ["-endpoint"],
        quit: { flags: ["-remote-terminate"] },
        listens: [{ port: 9200, loopback: true, setBy: ["-listen"] }],
      },
    ],
    sources: ["abutaha/aws-es-proxy Dockerfile", "abutaha/aws-es-proxy aws-es-proxy.go"],
  },
  {
    id: "gtoken",
    title: "gtoken",
    role: "secrets",
    images: ["doitintl/gtoken"],
    run: [{ names: ["/gtoken"], serves: ["--refresh"] }],
    sources: ["doitintl/gtoken cmd/gtoken/main.go"],
  },
  {
    id: "texas",
    title: "NAIS's token exchange",
    role: "secrets",
    images: ["ghcr.io/nais/texas"],
    run: [{ localNames: ["texas"] }],
    sources: ["nais/texas src/main.rs"],
  },
  {
    id: "oathkeeper",
    title: "Ory Oathkeeper",
    role: "proxy",
    frontsWork: true,
    images: ["oryd/oathkeeper"],
    defaultArgs: ["serve"],
    run: [{ names: ["oathkeeper"], serves: ["serve"] }],
    sources: ["ory/oathkeeper .docker/Dockerfile-build"],
  },
  {
    id: "secretless-broker",
    title: "the Secretless Broker",
    role: "proxy",
    images: ["cyberark/secretless-broker"],
    distinctive: ["secretless-broker"],
    run: [{ names: ["secretless-broker"] }],
    sources: ["cyberark/secretless-broker Dockerfile"],
  },
  {
    id: "airflow-kerberos",
    title: "Airflow's Kerberos renewer",
    role: "secrets",
    toolbox: true,
    images: ["apache/airflow"],
    distinctive: ["airflow"],
    run: [{ names: ["airflow"], serves: ["kerberos ..."], exits: ["-o", "--one-time", "-D", "--daemon"] }],
    sources: [
      "apache/airflow airflow/security/kerberos.py",
      "apache/airflow chart/files/pod-template-file.kubernetes-helm-yaml",
    ],
  },
  {
    id: "kstart",
    title: "a Kerberos renewer",
    role: "secrets",
    // An operand is a command to run, but for the principal that k5start takes first unless a flag names it.
    run: [
      { names: ["k5start"], serves: ["-K", "-K *@*"], exits: ["-b"], getopt: "cfgHIiKklmoprSu", switches: ["-v"] },
      { names: ["krenew"], serves: ["-K"], exits: ["-b"], getopt: "cHKkp", switches: ["-v"] },
    ],
    sources: ["rra/kstart docs/k5start.pod", "rra/kstart commands/krenew.c"],
  },
  {
    id: "kinit-sidecar",
    title: "kinit-sidecar",
    role: "secrets",
    images: ["edseymour/kinit-sidecar"],
    distinctive: ["kinit-sidecar"],
    run: [{ localNames: ["rekinit.sh"] }],
    sources: ["edseymour/kinit-sidecar rekinit.sh"],
  },
  {
    id: "autocert-renewer",
    title: "the autocert renewer",
    role: "secrets",
    images: ["cr.smallstep.com/smallstep/autocert-renewer"],
    distinctive: ["autocert-renewer"],
    run: [{}],
    processes: ["step"],
    sources: ["smallstep/autocert renewer/Dockerfile"],
  },
  {
    id: "spire-agent",
    title: "the SPIRE agent",
    role: "secrets",
    images: ["ghcr.io/spiffe/spire-agent"],
    entrypointArgs: ["run"],
    run: [{ names: ["spire-agent", "/opt/spire/bin/spire-agent"], serves: ["run"] }],
    sources: ["spiffe/spire Dockerfile"],
  },
  {
    id: "tbot",
    title: "Teleport's tbot",
    role: "secrets",
    images: ["public.ecr.aws/gravitational/tbot-distroless"],
    run: [
      {
        names: ["tbot"],
        serves: ["start ..."],
        exits: ["--oneshot"],
        doubts: [
          {
            because: "its config file may set oneshot",
            when: ["-c", "--config", "--config-string", "$TBOT_CONFIG", "$TBOT_CONFIG_PATH"],
            outcome: "ends-soon",
          },
        ],
      },
    ],
    sources: ["gravitational/teleport examples/chart/tbot/templates/deployment.yaml"],
  },
  {
    id: "keycloak",
    title: "Keycloak",
    role: "server",
    holds: "data",
    images: ["quay.io/keycloak/keycloak"],
    run: [
      {
        ...KEYCLOAK,
        names: ["kc.sh"],
        serves: ["start", "start-dev"],
        listens: [
          {
            port: 8080,
            setBy: ["$KC_HTTP_HOST", "$KC_HTTP_PORT", "--http-host", "--http-port"],
            when: ["start-dev", "--http-enabled", "$KC_HTTP_ENABLED"],
          },
        ],
        configPaths: ["/opt/keycloak/conf"],
        configuredBy: ["-cf", "--config-file"],
      },
    ],
    clients: ["kcadm.sh"],
    processes: ["java"],
    sources: [
      "keycloak/keycloak quarkus/container/Dockerfile",
      "keycloak/keycloak quarkus/runtime/src/main/java/org/keycloak/quarkus/runtime/cli/command/StartDev.java",
    ],
  },
  {
    // Unlike Keycloak's own image, it serves with no arguments.
    id: "bitnami-keycloak",
    title: "Bitnami's Keycloak",
    role: "server",
    holds: "data",
    images: bitnami("keycloak"),
    run: [
      {
        ...KEYCLOAK,
        argumentVariables: ["KEYCLOAK_EXTRA_ARGS_PREPENDED", "KEYCLOAK_EXTRA_ARGS"],
        listens: [{ port: 8080, setBy: ["$KEYCLOAK_HTTP_PORT", "$KC_HTTP_PORT", "--http-host", "--http-port"] }],
        // In production it may open its HTTPS port alone.
        configuredBy: ["$KEYCLOAK_PRODUCTION"],
      },
    ],
    processes: ["java"],
    sources: [
      "bitnami/containers bitnami/keycloak/26/debian-12/Dockerfile",
      "bitnami/containers bitnami/keycloak/26/debian-12/rootfs/opt/bitnami/scripts/keycloak/run.sh",
    ],
  },
  {
    id: "jboss-keycloak",
    title: "Keycloak on WildFly",
    role: "server",
    holds: "data",
    images: ["jboss/keycloak"],
    run: [{ listens: [{ port: 8080, loopback: "maybe" }], ownWork: [REALM_MIGRATION] }],
    processes: ["java"],
    sources: [
      "keycloak/keycloak-containers server/Dockerfile",
      "keycloak/keycloak-containers server/tools/docker-entrypoint.sh",
    ],
  },
];
