// Real programs under image names that say nothing, and what a watcher needs to inspect them.
import { realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { parseAllDocuments } from "yaml";
import { tools } from "./local-cluster.js";
import { ROOT } from "./webhook.js";

const NGINX = `
echo 'daemon off; user nobody root; pid /tmp/pid; events {} http { access_log off; client_body_temp_path /tmp;
  proxy_temp_path /tmp; fastcgi_temp_path /tmp; uwsgi_temp_path /tmp; scgi_temp_path /tmp;
  server { listen 7000; return 200 hello; } }' >/tmp/nginx.conf
echo root:x:0: >/etc/group
exec nginx -e stderr -c /tmp/nginx.conf`;

/** The entrypoint of each, and the files that it needs. Every server listens on 7000. */
function programs() {
  const [python, script] = [realpathSync("/usr/bin/python3"), join(import.meta.dirname, "unknown.py")];
  const tool = (set, name) => join(tools(set), name);
  return {
    nginx: [NGINX, tool("servers", "nginx")],
    memcached: ["exec memcached -u nobody -p 7000", tool("servers", "memcached")],
    redis: ["exec redis-server --port 7000 --bind 127.0.0.1", tool("databases", "redis-server")],
    node: [`exec node -e 'http.createServer((_, r) => r.end("hello")).listen(7000, "::")'`, tool("node-24", "node")],
    httpd: ["echo hello >/tmp/index.html; exec httpd -f -p 7000 -h /tmp"],
    python: [`exec ${python} ${script}`, python, `/usr/lib/${basename(python)}`, script],
    shell: ['eval "$TEXT"'],
  };
}

export const imageOf = (program) => `registry.example.com/team/x${Object.keys(programs()).indexOf(program)}:1`;

export const loadUnknownPrograms = ({ standIn }) =>
  Promise.all(Object.entries(programs()).map(([name, [entry, ...paths]]) => standIn(imageOf(name), entry, paths)));

/** The right and the policy that `watcher.inspect` adds for the account of a `prepareForWatcher`, as a List. */
export async function inspectionObjects(cluster, { account }, { image, seconds }) {
  const home = account.split(":")[2];
  const values = `--set=watcher.inspect=true,watcher.inspectImage=${image},watcher.inspectSeconds=${seconds}`;
  const chart = [join(ROOT, "manifests/chart"), "-n", home, "--kube-version=1.30.0", values];
  const only = "--show-only=templates/inspect.yaml";
  const { stdout } = await cluster.must(join(tools("kube"), "helm"), ["template", "a", ...chart, only]);
  return { apiVersion: "v1", kind: "List", items: parseAllDocuments(stdout).map((document) => document.toJS()) };
}
