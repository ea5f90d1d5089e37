import type { Entry, Listener, Program } from "../entry.ts";

const VAULT: Program = {
  serves: ["server", "agent", "proxy"],
  exits: ["-exit-after-auth", "-test-verify-only", "-test-server-config"],
  signs: ["-config"],
  isServer: { when: ["server"] },
  doubts: [
    // Its own image is no safer than another: it holds a shell, and `exec` can run `vault operator raft snapshot save`.
    { because: "its config file may set exit_after_auth or exec", when: ["agent"] },
    { because: "its config file may set exit_after_auth", when: ["proxy"], outcome: "ends-soon" },
  ],
};

const devServer = (variable: string, loopback: Listener["loopback"]): Listener[] => [
  { port: 8200, loopback, setBy: [variable, "-dev-listen-address"], when: ["-dev"] },
];

export const SECRETS: readonly Entry[] = [
  {
    id: "vault",
    title: "Vault",
    role: "secrets",
    images: ["hashicorp/vault", "vault"],
    unconfirmed: ["hashicorp/vault-enterprise"],
    defaultArgs: ["server", "-dev"],
    bareWhenNamed: true,
    run: [
      {
        ...VAULT,
        names: ["vault"],
        listens: devServer("$VAULT_DEV_LISTEN_ADDRESS", "without-entrypoint"),
        configPaths: ["/vault/config"],
      },
    ],
    sources: ["hashicorp/vault .release/docker/docker-entrypoint.sh"],
  },
  {
    id: "openbao",
    title: "OpenBao",
    role: "secrets",
    images: ["openbao/openbao", "openbao/openbao-ubi", "openbao/openbao-distroless"],
    defaultArgs: ["server", "-dev"],
    // The distroless image lacks the entrypoint that opens the port to the Pod.
    run: [
      {
        ...VAULT,
        names: ["bao"],
        listens: devServer("$BAO_DEV_LISTEN_ADDRESS", "maybe"),
        configPaths: ["/openbao/config"],
      },
    ],
    sources: ["openbao/openbao Dockerfile", "openbao/openbao .release/docker/docker-entrypoint.sh"],
  },
  {
    id: "consul-template",
    title: "consul-template",
    role: "secrets",
    images: ["hashicorp/consul-template"],
    run: [
      {
        names: ["consul-template"],
        exits: ["-once", "-parse-only", "-exec"],
        doubts: [{ because: "CT_LOCAL_CONFIG may give it a command to run", when: ["$CT_LOCAL_CONFIG=*exec*"] }],
        runsCommands: true,
        configMayEnd: true,
      },
    ],
    sources: ["hashicorp/consul-template Dockerfile", "hashicorp/consul-template cli.go"],
  },
  {
    id: "spiffe-helper",
    title: "spiffe-helper",
    role: "secrets",
    images: ["ghcr.io/spiffe/spiffe-helper"],
    distinctive: ["spiffe-helper"],
    run: [
      {
        names: ["spiffe-helper"],
        exits: ["-daemon-mode=false", "-daemon-mode=0", "-exitWhenReady"],
        doubts: [{ because: "its config file may switch daemon_mode off", unless: ["-daemon-mode"] }],
        runsCommands: true,
      },
    ],
    sources: ["spiffe/spiffe-helper Dockerfile"],
  },
  {
    id: "aws-secrets-manager-agent",
    title: "the AWS Secrets Manager agent",
    role: "secrets",
    unconfirmed: ["aws-secrets-manager-agent", "aws-secretsmanager-agent", "secrets-manager-agent"],
    run: [
      { names: ["aws_secretsmanager_agent", "./aws_secretsmanager_agent"], listens: [{ port: 2773, loopback: true }] },
    ],
    sources: ["aws/aws-secretsmanager-agent aws_secretsmanager_agent/src/main.rs"],
  },
  {
    id: "conjur-authenticator",
    title: "the Conjur authenticator",
    role: "secrets",
    images: ["cyberark/conjur-authn-k8s-client"],
    unconfirmed: ["cyberark/conjur-kubernetes-authenticator"],
    distinctive: ["conjur-authn-k8s-client"],
    run: [
      {
        localNames: ["authenticator"],
        exitVariables: [{ name: "CONTAINER_MODE", values: ["init", "application"], common: true }],
        brief: true,
      },
    ],
    sources: ["cyberark/conjur-authn-k8s-client cmd/authenticator/main.go"],
  },
  {
    id: "conjur-secrets-provider",
    title: "the Conjur secrets provider",
    role: "secrets",
    images: ["cyberark/secrets-provider-for-k8s"],
    distinctive: ["secrets-provider-for-k8s"],
    run: [
      {
        localNames: ["secrets-provider"],
        exitVariables: [{ name: "CONTAINER_MODE", unless: ["sidecar", "standalone"], common: true }],
        doubts: [
          { because: "the Pod annotation conjur.org/container-mode overrides CONTAINER_MODE", outcome: "ends-soon" },
        ],
        brief: true,
      },
    ],
    sources: ["cyberark/secrets-provider-for-k8s pkg/secrets/provide_conjur_secrets.go"],
  },
  {
    id: "infisical-agent",
    title: "the Infisical agent",
    role: "secrets",
    toolbox: true,
    images: ["infisical/cli"],
    run: [
      {
        names: ["infisical"],
        serves: ["agent"],
        doubts: [{ because: "its config file may set exit-after-auth or run a command" }],
      },
    ],
    sources: ["Infisical/cli packages/cmd/agent.go"],
  },
];
