import { type Entry, ENV_FROM } from "../entry.ts";

export const FILES: readonly Entry[] = [
  {
    id: "git-sync",
    title: "git-sync",
    role: "agent",
    images: ["registry.k8s.io/git-sync/git-sync", "k8s.gcr.io/git-sync"],
    // Scripts that commit and push go by this name too, and so do their images.
    run: [
      {
        localNames: ["git-sync"],
        exits: ["--one-time", "--man"],
        exitVariables: [{ name: "GITSYNC_ONE_TIME", common: true }, { name: "GIT_SYNC_ONE_TIME" }],
        signs: ["--root", "--period", "--link", "--max-failures", "$GITSYNC_REPO", "$GIT_SYNC_REPO"],
        brief: true,
        ownWork: [
          {
            does: "runs a command after each sync",
            when: [
              "--exechook-command",
              "--pre-publish-exechook-command",
              "--sync-hook-command",
              "$GITSYNC_EXECHOOK_COMMAND",
              "$GITSYNC_PRE_PUBLISH_EXECHOOK_COMMAND",
              "$GIT_SYNC_EXECHOOK_COMMAND",
              "$GIT_SYNC_HOOK_COMMAND",
            ],
          },
        ],
        listens: [{ setBy: ["$GIT_SYNC_HTTP_BIND", "$GITSYNC_HTTP_BIND", "--http-bind"] }],
        check: { path: "/" },
      },
    ],
    sources: ["kubernetes/git-sync main.go", "kubernetes/git-sync v3-to-v4.md"],
  },
  {
    id: "k8s-sidecar",
    title: "k8s-sidecar",
    role: "agent",
    images: ["kiwigrid/k8s-sidecar"],
    run: [
      {
        exitVariables: [{ name: "METHOD", values: ["list"], common: true }],
        brief: true,
        ownWork: [{ does: "runs a script after each change", when: ["$SCRIPT"] }],
      },
    ],
    processes: ["python"],
    sources: ["kiwigrid/k8s-sidecar Dockerfile", "kiwigrid/k8s-sidecar src/sidecar.py"],
  },
  {
    id: "configmap-reload",
    title: "configmap-reload",
    role: "agent",
    images: ["ghcr.io/jimmidyson/configmap-reload"],
    distinctive: ["configmap-reload"],
    run: [{ names: ["configmap-reload"] }],
    sources: ["jimmidyson/configmap-reload Dockerfile"],
  },
  {
    id: "prometheus-config-reloader",
    title: "the Prometheus config reloader",
    role: "agent",
    images: ["quay.io/prometheus-operator/prometheus-config-reloader"],
    distinctive: ["prometheus-config-reloader"],
    run: [
      {
        names: ["prometheus-config-reloader"],
        exits: [
          "--watch-interval=0",
          "--watch-interval=0s",
          "--watch-interval=0m",
          "--watch-interval=0m0s",
          "--watch-interval=0ms",
          "--watch-interval=0h",
        ],
      },
    ],
    sources: ["prometheus-operator/prometheus-operator cmd/prometheus-config-reloader/Dockerfile"],
  },
  {
    id: "rclone",
    title: "rclone",
    role: "server",
    images: ["rclone/rclone"],
    run: [
      {
        names: ["rclone"],
        serves: ["mount ...", "nfsmount ...", "serve ...", "rcd ..."],
        exits: [
          "moveto",
          "check",
          "delete",
          "purge",
          "ls",
          "--daemon",
          "--stdio",
          "copy",
          "copyto",
          "sync",
          "bisync",
          "move",
        ],
        exitVariables: [{ name: "RCLONE_DAEMON" }, { name: "RCLONE_STDIO" }],
        configPaths: ["/config/rclone"],
        switches: ["-v", "-vv", "-q"],
        variableOperands: true,
        takesValue: ["--config", "--log-level", "--vfs-cache-mode"],
        servesFiles: { when: ["serve"] },
        listens: [
          { port: 8080, loopback: true, setBy: ["$RCLONE_ADDR", "--addr"], when: ["http", "webdav", "restic", "s3"] },
        ],
        signs: ["--vfs-cache-mode", "--allow-other"],
        ownWork: [
          {
            does: "may upload from its cache after a file is closed",
            when: ["--vfs-cache-mode", "$RCLONE_VFS_CACHE_MODE", ENV_FROM],
            unless: ["--read-only", "$RCLONE_READ_ONLY=true", "--vfs-cache-mode=off"],
          },
          { does: "runs the transfers that it is asked for in the background", when: ["rcd"] },
        ],
      },
    ],
    sources: [
      "rclone/rclone cmd/serve/serve.go",
      "rclone/rclone cmd/nfsmount/nfsmount.go",
      "rclone/rclone Dockerfile",
      "rclone/rclone cmd/rcd/rcd.go",
    ],
  },
  {
    id: "s3fs",
    title: "s3fs",
    role: "agent",
    images: ["efrecon/s3fs", "signaleleven/s3fs-sidecar"],
    defaultArgs: ["-f"],
    run: [
      {
        names: ["s3fs"],
        serves: ["-f ..."],
        exits: ["-u", "--incomplete-mpu-list", "--incomplete-mpu-abort"],
        getopt: "o",
        variableOperands: true,
        signs: ["-o"],
      },
    ],
    sources: [
      "signaleleven/s3fs-sidecar run.sh",
      "efrecon/docker-s3fs-client Dockerfile",
      "libfuse/libfuse lib/helper.c",
    ],
  },
  {
    id: "sshfs",
    title: "SSHFS",
    role: "agent",
    run: [{ names: ["sshfs"], serves: ["-f ..."], getopt: "Fop", switches: ["-v"], variableOperands: true }],
    sources: ["libfuse/libfuse lib/helper.c"],
  },
  {
    id: "goofys",
    title: "goofys",
    role: "agent",
    run: [
      {
        names: ["goofys"],
        serves: ["-f ..."],
        variableOperands: true,
        signs: ["--endpoint", "--dir-mode", "--file-mode", "-o"],
      },
    ],
    sources: ["kahing/goofys main.go"],
  },
  {
    id: "mountpoint-s3",
    title: "Mountpoint for Amazon S3",
    role: "agent",
    run: [
      { names: ["mount-s3"], serves: ["-f ...", "--foreground ..."], variableOperands: true, signs: ["--foreground"] },
    ],
    sources: ["awslabs/mountpoint-s3 docker/Dockerfile"],
  },
  {
    id: "gcsfuse",
    title: "Cloud Storage FUSE",
    role: "agent",
    run: [{ names: ["gcsfuse"], serves: ["--foreground ..."], variableOperands: true, signs: ["--foreground"] }],
    sources: ["GoogleCloudPlatform/gcsfuse Dockerfile"],
  },
  {
    id: "gcsfuse-sidecar",
    title: "the Cloud Storage FUSE sidecar",
    role: "agent",
    distinctive: ["gcs-fuse-csi-driver-sidecar-mounter"],
    run: [
      {
        names: ["gcs-fuse-csi-driver-sidecar-mounter"],
        doubts: [{ because: "its CSI driver stops it when the work ends" }],
      },
    ],
    sources: ["GoogleCloudPlatform/gcs-fuse-csi-driver cmd/sidecar_mounter/Dockerfile"],
  },
  {
    id: "blobfuse",
    title: "BlobFuse",
    role: "agent",
    run: [
      {
        names: ["blobfuse2"],
        serves: ["mount --foreground ..."],
        exits: ["all", "list"],
        variableOperands: true,
        ownWork: [{ does: "uploads a file after it is closed", when: ["--lazy-write"] }],
      },
    ],
    sources: ["Azure/azure-storage-fuse cmd/mount.go", "Azure/azure-storage-fuse cmd/mount_all.go"],
  },
  {
    id: "juicefs",
    title: "JuiceFS",
    role: "agent",
    run: [
      {
        names: ["juicefs"],
        serves: ["mount ..."],
        exits: ["-d", "--background"],
        variableOperands: true,
        ownWork: [{ does: "uploads from its cache after a file is closed", when: ["--writeback", "-o=*writeback*"] }],
      },
    ],
    sources: ["juicedata/juicefs cmd/mount.go"],
  },
  {
    id: "litestream",
    title: "Litestream",
    role: "agent",
    images: ["litestream/litestream"],
    run: [
      {
        names: ["litestream"],
        serves: ["replicate ..."],
        exits: ["-exec", "-once"],
        runsCommands: true,
        configMayEnd: true,
        ownWork: [{ does: "copies the work's last writes afterwards" }],
      },
    ],
    sources: ["benbjohnson/litestream cmd/litestream/replicate.go"],
  },
];
