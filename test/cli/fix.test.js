import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BLOCKED, CONVERTED, folderWith, job, PROXY, valuesOf } from "../support/files.js";
import { cli, git } from "./support.js";

const read = (folder, name) => readFileSync(join(folder, name), "utf8");

test("prints the converted manifest, with no record, and leaves the file and the other documents", () => {
  const around = (text) => `# top\nkind:   Secret\ndata: {a: 'b'}\n--- # next\n${text}...\n---\n`;
  const cwd = folderWith({ "a.yaml": around(BLOCKED) });
  expect(cli(["fix", "a.yaml"], { cwd })).toMatchObject({ status: 0, stdout: around(CONVERTED) });
  expect(read(cwd, "a.yaml")).toBe(around(BLOCKED));
});

test.each([
  ["CRLF with a byte order mark", (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`)],
  ["UTF-16 from PowerShell", (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le")],
  ["Latin-1", (text) => Buffer.from(`# Grüße\n${text}`, "latin1")],
  ["CR", (text) => Buffer.from(text.replaceAll("\n", "\r"))],
])("keeps %s", (_, save) => {
  const cwd = folderWith({ "a.yaml": save(BLOCKED) });
  expect(cli(["fix", "-"], { input: save(BLOCKED) }).bytes).toEqual(save(CONVERTED));
  cli(["fix", "--write", "a.yaml"], { cwd });
  expect(readFileSync(join(cwd, "a.yaml"))).toEqual(save(CONVERTED));
});

test("prints several files as one stream", () => {
  const cwd = folderWith({
    "a.json": JSON.stringify(valuesOf(BLOCKED)[0]),
    "b.yaml": BLOCKED,
    "values.yaml": "a: 1\n",
  });
  expect(valuesOf(cli(["fix", "."], { cwd }).stdout)).toEqual([...valuesOf(CONVERTED), ...valuesOf(CONVERTED)]);
});

test("--write keeps the mode and a link, and touches nothing else", () => {
  const cwd = folderWith({ "real/a.yaml": BLOCKED, "b.yaml": CONVERTED });
  chmodSync(join(cwd, "real/a.yaml"), 0o640);
  symlinkSync("real/a.yaml", join(cwd, "a.yaml"));
  const { ino } = statSync(join(cwd, "b.yaml"));
  expect(cli(["fix", "--write", "a.yaml", "b.yaml"], { cwd })).toMatchObject({ status: 0, stdout: "" });
  expect(read(cwd, "real/a.yaml")).toBe(CONVERTED);
  expect(statSync(join(cwd, "real/a.yaml")).mode & 0o777).toBe(0o640);
  expect(lstatSync(join(cwd, "a.yaml")).isSymbolicLink()).toBe(true);
  expect([statSync(join(cwd, "b.yaml")).ino, readdirSync(join(cwd, "real"))]).toEqual([ino, ["a.yaml"]]);
});

test("an empty stdin is an error unless it is allowed", () => {
  expect([[], ["--allow-empty"]].map((flags) => cli(["fix", "-", ...flags], { input: "" }).status)).toEqual([2, 0]);
});

test("--write refuses stdin", () => {
  expect(cli(["fix", "--write", "-"], { input: BLOCKED })).toMatchObject({ status: 2, stdout: "" });
});

test("--diff prints a patch that git applies", () => {
  const save = (text) => `\uFEFF# é\n${text}`.replaceAll("\n", "\r\n");
  const cwd = folderWith({ "k8s/é a.yaml": save(BLOCKED), "k8s/b.yaml": BLOCKED.trimEnd() });
  const { status, bytes } = cli(["fix", "--diff", "k8s"], { cwd });
  git(cwd, "apply", join(folderWith({ patch: bytes }), "patch"));
  expect([status, read(cwd, "k8s/é a.yaml"), read(cwd, "k8s/b.yaml")]).toEqual([
    0,
    save(CONVERTED),
    CONVERTED.trimEnd(),
  ]);
});

test("a file with an unsafe edit is left whole, and the others are fixed", () => {
  const shared = `${BLOCKED}---\n${BLOCKED.replace("- name: db", "- &db\n        name: db")}x-copy: *db\n`;
  const cwd = folderWith({ "a.yaml": shared, "b.yaml": BLOCKED });
  const stderr = expect.stringMatching(
    /a.yaml:27: error: left as it is: container "db" is shared through a YAML alias/,
  );
  expect(cli(["fix", "--write", "."], { cwd })).toMatchObject({ status: 1, stderr });
  expect([read(cwd, "a.yaml"), read(cwd, "b.yaml")]).toEqual([shared, CONVERTED]);
});

test("a file with a broken document is neither printed nor written", () => {
  const text = `${BLOCKED}---\na: [\n`;
  const cwd = folderWith({ "a.yaml": text });
  expect(cli(["fix", "a.yaml"], { cwd })).toMatchObject({ status: 2, stdout: "" });
  expect([cli(["fix", "--write", "a.yaml"], { cwd }).status, read(cwd, "a.yaml")]).toEqual([2, text]);
});

test("exits 1 and says what remains when a helper cannot be moved", () => {
  const input = readFileSync("test/cases/upload-then-idle.yaml", "utf8");
  expect(cli(["fix"], { input })).toMatchObject({
    status: 1,
    stdout: input,
    stderr: expect.stringContaining("blocking-helper"),
  });
});

test("repairs a lost policy", () => {
  expect(cli(["fix"], { input: CONVERTED.replace(/ *restartPolicy: Always\n/, "") }).stdout).toBe(CONVERTED);
});

test("warns when a helper would start before Vault's init container", () => {
  const input = job(`
containers:
- {name: work, image: example.com/work:1}
- {name: db, image: "${PROXY}", args: [--credentials-file=/vault/secrets/key.json]}
`).replace("  template:\n", '$&    metadata: {annotations: {vault.hashicorp.com/agent-inject: "true"}}\n');
  expect(cli(["fix"], { input }).stderr).toMatch(/warning: .*vault/i);
});

const SHIPPED = job(`
containers:
- name: work
  image: example.com/work:1
- name: logs
  image: fluent/fluent-bit:3.2
- name: cache
  image: redis:7
`);

test("only --wait adds a startup probe and the drain hook", () => {
  const sidecarsOf = ({ stdout }) => valuesOf(stdout)[0].spec.template.spec.initContainers;
  const [plain, waiting] = [[], ["--wait"]].map((flags) => cli(["fix", "-", ...flags], { input: SHIPPED }));
  expect(JSON.stringify(sidecarsOf(plain))).not.toMatch(/startupProbe|preStop/);
  expect(plain.stderr).toContain("preStop");
  expect(sidecarsOf(waiting)).toMatchObject([
    { name: "logs", lifecycle: { preStop: { sleep: { seconds: 10 } } } },
    { name: "cache", startupProbe: {} },
  ]);
});

test("check in a converting mode shows what admission would add", () => {
  const { stdout } = cli(["check", "-", "--mode", "convert"], { input: SHIPPED });
  expect(stdout).toMatch(/caution: admission would give "logs" .*preStop/);
});

test("--remove-workarounds takes out the quit call, and keeps the rest of the script", () => {
  const work = (quit) =>
    `containers:\n- name: work\n  image: example.com/work:1\n  command:\n  - sh\n  - -c\n  - | # why\n${quit}    migrate  --all\n`;
  const quit = "    trap 'curl -X POST localhost:9091/quitquitquit' EXIT\n";
  const input = job(`${work(quit)}- name: db\n  image: ${PROXY}\n  args: [--quitquitquit, p:r:i]\n`);
  const { stdout, stderr } = cli(["fix", "-", "--remove-workarounds"], { input });
  expect(stderr).toContain('removed the quit call in "work"');
  expect(stdout).toBe(
    job(`initContainers:\n- name: db\n  image: ${PROXY}\n  restartPolicy: Always\n  args: [p:r:i]\n${work("")}`),
  );
});
