// Verdicts that depend on each other: some container must be the work.
import { ROLES } from "../catalog/roles.ts";
import { hint, isAtLeast, type Evidence } from "./evidence/evidence.ts";
import type { Pod } from "./model/pod.ts";
import { mayBeThePoint, whyTheRestOnlyPreparesIt } from "./safety/point.ts";
import { hasKillSwitch, type ContainerVerdict, type Judgement } from "./verdict.ts";

/** Orders suspects from the likeliest work to the likeliest helper. */
const bySuspicion = (a: Judgement, b: Judgement) =>
  Number(isAtLeast("certain", a)) - Number(isAtLeast("certain", b)) ||
  Number(isAtLeast("strong-hint", a)) - Number(isAtLeast("strong-hint", b)) ||
  a.evidence.length - b.evidence.length;

const isPlainServer = (one: Judgement) =>
  one.verdict !== "stopped-helper" &&
  one.role !== undefined &&
  !ROLES[one.role].supportOnly &&
  !isAtLeast("stated", one) &&
  !hasKillSwitch(one);

const demote = (verdict: "work" | "suspect", { evidence, role }: Judgement, reason: Evidence): Judgement => ({
  verdict,
  evidence: [...evidence, reason],
  role,
});

export const asSuspect = (one: Judgement, doubt: Evidence): Judgement => demote("suspect", one, doubt);

const asWork = (one: Judgement) => demote("work", one, hint("pod", "is the likeliest work here"));

const withJudgement = ({ name, list, index, container }: ContainerVerdict, judgement: Judgement): ContainerVerdict => ({
  name,
  list,
  index,
  container,
  ...judgement,
});

/** With more containers than this, we do not take them for set-up steps. */
const MAX_SET_UP_STEPS = 8;

function doubtServersBesideSetUpSteps(regular: readonly ContainerVerdict[], pod: Pod): readonly ContainerVerdict[] {
  const steps = regular.filter(({ verdict }) => verdict === "work").map((one) => pod.processOf(one));
  if (steps.length > MAX_SET_UP_STEPS) return regular;
  return regular.map((one) => {
    const inDoubt =
      one.verdict === "suspect"
        ? one.isHelperOnceItOutlivesTheWork
        : one.verdict === "helper" && !one.killSwitch && !isAtLeast("stated", one);
    const point = inDoubt && whyTheRestOnlyPreparesIt(pod.processOf(one), steps, pod);
    return point ? withJudgement(one, asSuspect(one, point)) : one;
  });
}

/** Where no regular container is plainly work, a suspect or a server must be what the Pod is for. */
export function pickWork(regular: readonly ContainerVerdict[], pod: Pod): readonly ContainerVerdict[] {
  const change = (picked: (one: ContainerVerdict) => boolean, to: (one: Judgement) => Judgement) =>
    regular.map((one) => (picked(one) ? withJudgement(one, to(one)) : one));
  // With only supporting helpers beside it, a container that is stopped in some way is the work: `timeout 60 tail -F log`.
  const [rest, more] = regular.filter(
    ({ verdict, role }) => verdict !== "helper" || !ROLES[role ?? "server"].supportOnly,
  );
  if (rest?.verdict === "stopped-helper" && !more && (!rest.role || regular.length === 1))
    return change((one) => one === rest, asWork);

  if (regular.some(({ verdict }) => verdict === "work")) return doubtServersBesideSetUpSteps(regular, pod);
  const [likeliest, next] = regular.filter(({ verdict }) => verdict === "suspect").sort(bySuspicion);
  if (!likeliest) return regular;
  // Beside nothing but a "log-sidecar", a web server or an idle shell is more likely the main container.
  if (isAtLeast("strong-hint", likeliest) && regular.some(isPlainServer))
    return change(
      (one) => one.verdict === "helper" && isPlainServer(one),
      (one) => asSuspect(one, mayBeThePoint()),
    );
  const tied = next !== undefined && bySuspicion(likeliest, next) === 0;
  return tied || likeliest.role ? regular : change((one) => one === likeliest, asWork);
}
