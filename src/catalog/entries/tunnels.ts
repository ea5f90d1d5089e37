import type { Entry, Program } from "../entry.ts";

const SSH: Program = {
  // With a second operand, `-N` belongs to the remote command, as in `ssh host mysql -N`.
  serves: ["* -N"],
  exits: ["-f", "-G", "-O", "-Q", "-W", "-o=forkafterauthentication*yes"],
  doubts: [{ because: "ControlPersist can send it to the background", when: ["-o=controlpersist*"] }],
  switches: ["-v"],
  variableOperands: true,
  publishes: { when: ["-R"] },
  listens: [
    { loopback: true, written: /^(?:-\w*L ?)?(?:(?<host>[\w.*]+):)?(?<port>\d+):[^:]+:\d+$/g, when: ["-L"] },
    { loopback: true, setBy: ["-D"] },
  ],
};
const SSH_GETOPT = "BbcDEeFIiJLlmOoPpQRSWw";

export const TUNNELS: readonly Entry[] = [
  {
    id: "cloudflared",
    title: "cloudflared",
    role: "proxy",
    frontsWork: true,
    images: ["cloudflare/cloudflared"],
    distinctive: ["cloudflared"],
    defaultArgs: ["version"],
    run: [
      {
        names: ["cloudflared"],
        serves: [
          "tunnel run ...",
          "tunnel --url",
          ...["tcp", "rdp", "smb", "ssh"].map((kind) => `access ${kind} --url`),
        ],
        exits: ["create", "route", "list", "login", "delete", "token", "cleanup", "info", "ingress", "ready"],
        switches: ["--no-autoupdate", "--post-quantum"],
        variableOperands: true,
        takesValue: ["--loglevel", "--protocol", "--edge-ip-version"],
        signs: ["--no-autoupdate"],
        publishes: { unless: ["access"] },
        listens: [{ loopback: true, setBy: ["--url"], when: ["access"] }],
        configPaths: ["/etc/cloudflared", "/usr/local/etc/cloudflared"],
      },
    ],
    sources: [
      "cloudflare/argo-tunnel-examples named-tunnel-k8s/cloudflared.yaml",
      "cloudflare/cloudflared cmd/cloudflared/access/carrier.go",
      "cloudflare/cloudflared Dockerfile",
    ],
  },
  {
    id: "stunnel",
    title: "stunnel",
    role: "proxy",
    frontsWork: true,
    images: ["dweomer/stunnel"],
    run: [
      {
        names: ["stunnel", "stunnel4"],
        serves: ["..."],
        exits: ["-sockets", "-options"],
        configPaths: ["/etc/stunnel"],
        doubts: [{ because: "it forks unless its config file sets foreground", outcome: "forks" }],
      },
    ],
    sources: ["dweomer/dockerfiles-stunnel Dockerfile", "dweomer/dockerfiles-stunnel stunnel.conf.template"],
  },
  {
    id: "ghostunnel",
    title: "Ghostunnel",
    role: "proxy",
    frontsWork: true,
    images: ["ghostunnel/ghostunnel"],
    distinctive: ["ghostunnel"],
    run: [
      {
        names: ["ghostunnel"],
        serves: ["server", "client"],
        quit: { flags: ["--enable-shutdown"] },
        listens: [{ setBy: ["--listen"] }],
      },
    ],
    sources: ["ghostunnel/ghostunnel Dockerfile"],
  },
  {
    id: "socat",
    title: "socat",
    role: "proxy",
    images: ["alpine/socat"],
    passes: ["*:*"],
    // Without `fork` it ends with its first connection.
    run: [
      {
        names: ["socat"],
        serves: ["*-listen:*,fork* *", "*-l:*,fork* *"],
        exits: ["*accept-timeout=*", "*listen-timeout=*"],
        getopt: "blLrRStTW",
        switches: ["-v"],
        variableOperands: true,
        listens: [{ written: /^tcp[46]?-l(?:isten)?:(?<port>\d+)/gi }],
        configuredBy: ["*bind=*"],
        ownWork: [{ does: "runs a command for each connection", when: ["exec:*", "system:*", "shell:*"] }],
      },
    ],
    sources: ["alpine-docker/socat Dockerfile", "socat(1)"],
  },
  {
    id: "ssh",
    title: "an SSH tunnel",
    role: "proxy",
    run: [
      { ...SSH, names: ["ssh"], getopt: SSH_GETOPT },
      { ...SSH, names: ["autossh"], getopt: `${SSH_GETOPT}M`, exitVariables: [{ name: "AUTOSSH_MAXLIFETIME" }] },
    ],
    sources: ["openssh/openssh-portable ssh.1", "Autossh/autossh autossh.1"],
  },
  {
    id: "chisel",
    title: "Chisel",
    role: "proxy",
    images: ["jpillora/chisel"],
    run: [
      {
        names: ["chisel"],
        serves: ["server", "client ..."],
        exits: ["--keygen", "--max-retry-count", "stdio:*"],
        publishes: { when: ["r:*"] },
        switches: ["-v"],
        variableOperands: true,
      },
    ],
    sources: ["jpillora/chisel main.go", "jpillora/chisel Dockerfile"],
  },
  {
    id: "ngrok",
    title: "ngrok",
    role: "proxy",
    frontsWork: true,
    images: ["ngrok/ngrok"],
    run: [
      {
        names: ["ngrok"],
        serves: ["http ...", "tcp ...", "tls ...", "start ..."],
        variableOperands: true,
        publishes: true,
      },
    ],
    sources: ["ngrok/docker-ngrok README.md"],
  },
  {
    id: "frpc",
    title: "the frp client",
    role: "proxy",
    frontsWork: true,
    images: ["fatedier/frpc"],
    distinctive: ["frpc"],
    run: [{ names: ["frpc"], exits: ["verify", "reload", "status", "stop", "nathole"], publishes: true }],
    sources: ["fatedier/frp dockerfiles/Dockerfile-for-frpc"],
  },
  {
    id: "port-forward",
    title: "a port forwarder",
    role: "proxy",
    images: ["marcnuri/port-forward", "ministryofjustice/port-forward"],
    run: [{ listens: [{ port: [80, 8000], setBy: ["$LOCAL_PORT"] }] }],
    processes: ["socat"],
    sources: [
      "manusa/docker-images port-forward/Dockerfile",
      "ministryofjustice/cloud-platform-port-forward-docker-image Dockerfile",
    ],
  },
  {
    id: "autossh",
    title: "an autossh tunnel",
    role: "proxy",
    images: ["jnovack/autossh"],
    run: [
      {
        exits: SSH.exits,
        getopt: SSH_GETOPT,
        switches: ["-v"],
        argumentVariables: ["SSH_OPTIONS"],
        exitVariables: [{ name: "AUTOSSH_MAXLIFETIME" }],
      },
    ],
    processes: ["autossh", "ssh"],
    sources: ["jnovack/autossh rootfs/entrypoint.sh"],
  },
  {
    id: "aws-ssm",
    title: "an AWS Session Manager tunnel",
    role: "proxy",
    toolbox: true,
    images: ["amazon/aws-cli", "public.ecr.aws/aws-cli/aws-cli"],
    run: [
      {
        names: ["aws"],
        serves: ["ssm start-session --document-name=aws-startportforwarding*"],
        doubts: [{ because: "it exits when AWS closes its session", outcome: "ends-soon" }],
      },
    ],
    sources: [
      "aws/aws-cli awscli/customizations/sessionmanager.py",
      "aws/session-manager-plugin src/sessionmanagerplugin/session/portsession/muxportforwarding.go",
    ],
  },
];
