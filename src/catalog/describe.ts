// All that an entry says of one run of its program.
import { applies, holds } from "./command-line.ts";
import type { Program } from "./entry.ts";
import { type Form, formOf, type Run } from "./form.ts";
import { portsOf, readinessOf } from "./listeners.ts";
import type { KnownProgram } from "./lookup.ts";
import type { KnownHelper, Recognition } from "./recognition.ts";

const UNCONFIRMED: Form = { form: "unsure", because: "the catalog has not confirmed that this form never exits" };

const quitSwitchOf = ({ quit }: Program, { line }: Run): string | undefined =>
  quit?.flags.find((flag) => holds(flag, line)) ?? quit?.variables?.find((name) => holds(`$${name}`, line));

export const unsure = (helper: KnownHelper, because: string): Recognition => ({
  helper,
  form: "unsure",
  evidence: `runs ${helper.title}, but ${because}`,
});

export function describe({ entry, helper: usual, program }: KnownProgram, run: Run): Recognition {
  const helper: KnownHelper = applies(program.isServer, run.line) ? { ...usual, role: "server", holds: "data" } : usual;
  const { title, role } = helper;
  const seen = formOf(program, run);
  if (seen.form === "one-shot") return { helper, form: "one-shot", evidence: `runs ${title} in a form that exits` };
  const found = entry.sources.length === 0 ? UNCONFIRMED : seen;
  const ownWork = program.ownWork?.find((work) => applies(work, run.line));
  const facts = {
    quitSwitch: quitSwitchOf(program, run),
    ports: portsOf(program, run),
    readiness: readinessOf(program, run),
    configPaths: program.configPaths,
    servesFiles: applies(program.servesFiles, run.line),
    publishes: applies(program.publishes, run.line),
    ownWork: ownWork && `runs ${title}, which ${ownWork.does}`,
  };
  if (found.form === "unsure") {
    return { ...unsure(helper, found.because), ...facts, noLastingWork: found.noLastingWork === true && !ownWork };
  }
  const evidence = role === "server" ? `runs ${title} as a server` : `runs ${title}, which never exits by itself`;
  return { helper, form: "serves", evidence, ...facts, configMayEnd: program.configMayEnd };
}

/** Weakens a recognition, for a container that may run some other program altogether. */
export function asUnsure(recognition: Recognition, evidence: string): Recognition {
  if (recognition.form === "one-shot") return recognition;
  const ports = recognition.ports?.map((port) => ({ ...port, certain: false }));
  return { ...recognition, form: "unsure", evidence, ports, readiness: undefined, noLastingWork: false };
}

/** A server that is fed from a pipe or a file may exit when that ends. */
export const withFiniteInput = (recognition: Recognition): Recognition =>
  asUnsure(recognition, `runs ${recognition.helper.title}, but may exit when its input ends`);
