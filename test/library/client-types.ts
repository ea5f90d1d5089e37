// Compiled by library.test.js, and never run.
import type { V1CronJob, V1Job, V1Pod } from "@kubernetes/client-node";
import { analyze, convert, jobOutcome, podOutcome, validate, type OutcomeState } from "native-sidecars";

declare const cronJob: V1CronJob;
declare const job: V1Job;
declare const pod: V1Pod;

export const states: OutcomeState[] = [podOutcome(pod).state, jobOutcome(job, [pod]).state];
export const converted: V1Job = convert(job).object;
export const valid: boolean = validate(cronJob, { previous: cronJob }).valid;
export const names: string[] = analyze(pod).map(({ name }) => name);

// @ts-expect-error A Job is no Pod.
podOutcome(job);
