// Scripts that run some work and stop a helper, on every path or only on some. `step N` is work that exits with N.
import fc from "fast-check";

const STARTS = ["", "", "set -e; ", "set -e\nstep 0\n", "step 1; ", "step 0; set -e; ", "trap 'exit 0' EXIT; "];

/** `step $WORK` lets one script be run with work that succeeds and with work that fails. */
const STEPS = ["step $WORK", "step 0 && step $WORK", "step $WORK || step 5", "step $WORK | cat", "! step $WORK"];

const endings = (step, stop) => [
  `${step}; ${stop}`,
  `${step}\n${stop}\n`,
  `${step} && ${stop}`,
  `${step} || ${stop}`,
  `${step} && ${stop} && exit 7`,
  `${step} && ${stop}; exit`,
  `${step} && ${stop}; exit 0`,
  `${step} && ${stop} || ${stop}`,
  `${step} && ${stop} || echo failed`,
  `${step} && ${stop}; sleep 0`,
  `${step} || exit 0; ${stop}`,
  `${step} || exit 1; ${stop}`,
  `${step}; rc=$?; ${stop}; exit $rc`,
  `${step}; rc=$?; [ $rc = 0 ] && ${stop}; exit $rc`,
  `${step}; ${stop}; exit $?`,
  `${step}; ${stop}; ${stop}; exit`,
  `${step}; [ $? = 0 ] && ${stop}`,
  `${step}; test $? = 0 || ${stop}`,
  `${step}; if [ $? = 0 ]; then ${stop}; fi`,
  `${step}; case $? in 0) ${stop};; esac`,
  `${step}; case $? in 0) ${stop};; *) exit 4;; esac`,
  `if ${step}; then ${stop}; fi`,
  `if ${step}; then ${stop}; else echo failed; fi`,
  `if ${step}; then ${stop}; else false; fi`,
  `if ${step}; then ${stop}; else ${stop}; exit 8; fi`,
  `${step} || { ${stop}; exit 9; }`,
  `${step} || { ${stop}; exit 9; }; ${stop}`,
  `(${step}; ${stop})`,
  `${step}; rc=$?; { ${stop}; [ $rc = 0 ]; }`,
  `${step}; echo "got $?" && ${stop}`,
  `${step} && ${stop} && ${stop}; sleep 0`,
  `end() { ${stop}; }; ${step}; end`,
  `end() { [ $? = 0 ] || return 0; ${stop}; }; ${step}; end`,
  `main() { ${step} && ${stop}; }; main`,
  `main() { ${step} && ${stop}; }; main || true`,
  `${step}; \\\n${stop}; \\\nexit 2`,
  `trap '${stop}' EXIT; ${step}`,
  `trap '${stop}' EXIT; exec step $WORK`,
  `trap 'rc=$?; ${stop}; exit $rc' EXIT\n${step}`,
  `trap '[ $? = 0 ] && ${stop}' EXIT\n${step}`,
  `trap '[ $? = 0 ] && ${stop}; exit 0' EXIT\n${step}`,
  `trap '${stop}; exit' EXIT\n${step}`,
  `end() { ${stop}; }; trap end EXIT; ${step}`,
  `${step}; trap '${stop}' EXIT`,
  `${step} && trap '${stop}' EXIT; sleep 0`,
];

export const generatedStops = (...stops) =>
  fc
    .tuple(fc.constantFrom(...STARTS), fc.constantFrom(...STEPS), fc.constantFrom(...stops))
    .chain(([start, step, stop]) => fc.constantFrom(...endings(step, stop)).map((ending) => start + ending));
