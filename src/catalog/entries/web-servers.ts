import { bitnami, CONFIG_MAY_FORK, type Entry, type Program } from "../entry.ts";

const APACHE_EXITS = ["-t", "-S", "-M", "-l", "-L", "-k=*stop", "-k=restart", "-k=graceful", "-D=dump_*"];
const APACHE: Program = {
  exits: APACHE_EXITS,
  getopt: "CcDdEehkpru",
  servesFiles: true,
  listens: [{ port: [80, 8080], setBy: ["-p"] }],
  configPaths: ["/usr/local/apache2/conf"],
};
const FOREGROUND = ["-D=foreground ...", "-D=no_detach ...", "-X ..."];

const PHP_FPM: Program = {
  listens: [{ port: 9000, loopback: "outside-image" }],
  configPaths: ["/usr/local/etc/php-fpm.conf", "/usr/local/etc/php-fpm.d"],
};
/** Debian writes a version as `8.3`, and Alpine as `83`. */
const PHP_VERSIONS = ["7.4", "8.0", "8.1", "8.2", "8.3", "8.4", "8.5"].flatMap((it) => [it, it.replace(".", "")]);

export const WEB_SERVERS: readonly Entry[] = [
  {
    id: "nginx",
    title: "nginx",
    role: "server",
    frontsWork: true,
    images: ["nginx", "nginxinc/nginx-unprivileged", "openresty/openresty", ...bitnami("nginx")],
    defaultArgs: ["-g", "daemon off;"],
    copies: { tags: /^(1\.[12]\d(\.\d+)?|alpine|stable|mainline)(-|$)/ },
    run: [
      {
        names: ["nginx", "nginx-debug", "openresty"],
        serves: ["-g=*daemon*off*", "-c"],
        exits: ["-t", "-T", "-s", "-g=*daemon on*"],
        getopt: "cegps",
        doubts: [
          { because: "it forks unless its config file sets daemon off", outcome: "forks", unless: ["-g=*daemon*off*"] },
        ],
        signs: ["-g=*daemon*off*"],
        servesFiles: true,
        listens: [{ port: [80, 8080] }],
        configPaths: ["/etc/nginx/nginx.conf", "/etc/nginx/conf.d", "/etc/nginx/templates", "/docker-entrypoint.d"],
      },
    ],
    sources: [
      "nginx/nginx src/core/nginx.c",
      "docker-library/docs nginx/content.md",
      "nginxinc/docker-nginx-unprivileged Dockerfile-alpine-slim.template",
      "openresty/docker-openresty bullseye/Dockerfile",
      "bitnami/containers bitnami/nginx/1.27/debian-12/Dockerfile",
    ],
  },
  {
    id: "httpd",
    title: "httpd",
    role: "server",
    frontsWork: true,
    images: ["httpd", ...bitnami("apache")],
    run: [
      { ...APACHE, names: ["httpd-foreground", "apache2-foreground"], serves: ["..."] },
      {
        ...APACHE,
        names: ["apache2", "apachectl", "apache2ctl"],
        serves: FOREGROUND,
        exits: [...APACHE_EXITS, "configtest", "*status", "*stop"],
      },
      // To BusyBox `-f` means foreground. To Apache it names a config file, which shows here as an operand.
      {
        ...APACHE,
        names: ["httpd"],
        serves: [...FOREGROUND, "-f -p", "-f -h"],
        exits: [...APACHE_EXITS, "-i", "-m"],
        switches: ["-v"],
      },
    ],
    clients: ["htpasswd"],
    sources: [
      "bitnami/containers bitnami/apache/2.4/debian-12/Dockerfile",
      "docker-library/docs httpd/content.md",
      "apache/httpd docs/man/httpd.8",
      "mirror/busybox networking/httpd.c",
      "docker-library/php apache2-foreground",
    ],
  },
  {
    id: "caddy",
    title: "Caddy",
    role: "server",
    frontsWork: true,
    images: ["caddy"],
    defaultArgs: ["run"],
    run: [
      {
        names: ["caddy"],
        serves: ["run", "file-server", "reverse-proxy"],
        servesFiles: true,
        listens: [{ port: [80, 443], setBy: ["--listen"] }],
        configPaths: ["/etc/caddy"],
      },
    ],
    sources: [
      "caddyserver/caddy modules/caddyhttp/fileserver/command.go",
      "caddyserver/caddy modules/caddyhttp/reverseproxy/command.go",
      "caddyserver/caddy-docker Dockerfile.tmpl",
    ],
  },
  {
    id: "php-fpm",
    title: "PHP-FPM",
    role: "server",
    toolbox: true,
    images: ["php"],
    tags: ["*fpm*"],
    defaultArgs: ["--nodaemonize"],
    run: [
      // The image's entrypoint hands flags to `php`, which runs a script and exits. So only its default serves.
      { ...PHP_FPM, serves: ["--nodaemonize"] },
      {
        ...PHP_FPM,
        names: ["", ...PHP_VERSIONS].map((version) => `php-fpm${version}`),
        exits: ["-t", "--test", "-i", "--info", "-m", "--modules", "-D", "--daemonize"],
        getopt: "cdgpy",
        doubts: [{ ...CONFIG_MAY_FORK, unless: ["-F", "--nodaemonize"] }],
        signs: ["--nodaemonize", "--fpm-config"],
        configuredBy: ["-y", "--fpm-config", "-p", "--prefix"],
      },
    ],
    sources: [
      "php/php-src sapi/fpm/php-fpm.8.in",
      "docker-library/php 8.4/trixie/fpm/Dockerfile",
      "docker-library/php docker-php-entrypoint",
    ],
  },
  {
    // Unlike the official image, it serves under any tag.
    id: "bitnami-php-fpm",
    title: "Bitnami's PHP-FPM",
    role: "server",
    toolbox: true,
    images: bitnami("php-fpm"),
    run: [{ listens: [{ port: 9000, loopback: "maybe" }], configPaths: ["/opt/bitnami/php/etc"] }],
    processes: ["php-fpm"],
    sources: ["bitnami/containers bitnami/php-fpm/8.0/debian-11/Dockerfile"],
  },
  {
    id: "python-http-server",
    title: "Python's http.server",
    role: "server",
    run: [
      {
        modules: ["http.server", "SimpleHTTPServer"],
        serves: ["..."],
        variableOperands: true,
        servesFiles: true,
        listens: [{ port: 8000, setBy: ["-b", "--bind"], written: /^(?<port>\d+|"?[$`].*)$/g }],
      },
    ],
    processes: ["python", "python3"],
    sources: ["python/cpython Lib/http/server.py"],
  },
  {
    id: "uvicorn",
    title: "Uvicorn",
    role: "server",
    run: [
      {
        names: ["uvicorn"],
        modules: ["uvicorn"],
        serves: ["..."],
        exits: ["--limit-max-requests"],
        exitVariables: [{ name: "UVICORN_LIMIT_MAX_REQUESTS" }],
        variableOperands: true,
        listens: [
          {
            port: 8000,
            loopback: true,
            setBy: ["$UVICORN_HOST", "$UVICORN_PORT", "--host", "--port"],
            unless: ["--uds", "--fd", "$UVICORN_UDS", "$UVICORN_FD"],
          },
        ],
        signs: ["*:*"],
      },
    ],
    sources: ["encode/uvicorn uvicorn/main.py"],
  },
  {
    id: "gunicorn",
    title: "Gunicorn",
    role: "server",
    run: [
      {
        names: ["gunicorn"],
        modules: ["gunicorn"],
        serves: ["..."],
        exits: ["--daemon", "-D", "--check-config", "--print-config"],
        argumentVariables: ["GUNICORN_CMD_ARGS"],
        signs: ["*:*"],
        // A `gunicorn.conf.py` in its working folder may give it another address.
        listens: [{ port: 8000, loopback: "maybe", setBy: ["-b", "--bind"] }],
        configuredBy: ["-c", "--config", "$PORT"],
        doubts: [{ ...CONFIG_MAY_FORK, when: ["-c", "--config"] }],
        variableOperands: true,
      },
    ],
    sources: ["benoitc/gunicorn gunicorn/config.py", "benoitc/gunicorn gunicorn/app/base.py"],
  },
  {
    id: "registry",
    title: "the Distribution registry",
    role: "server",
    holds: "data",
    images: ["registry"],
    defaultArgs: ["serve"],
    passes: ["*.yml", "*.yaml"],
    run: [
      {
        localNames: ["registry"],
        serves: ["serve ...", "*.yml", "*.yaml"],
        listens: [{ port: 5000, setBy: ["$REGISTRY_HTTP_ADDR"] }],
        exits: ["garbage-collect"],
        configPaths: ["/etc/docker/registry", "/etc/distribution"],
        configuredBy: ["*.yml", "*.yaml"],
      },
    ],
    sources: [
      "distribution/distribution-library-image entrypoint.sh",
      "distribution/distribution-library-image Dockerfile",
    ],
  },
];
