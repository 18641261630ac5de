import type { Job } from "../types.js";

/** A webhook in the format `standard`. The operator may publish any type; `isJobEvent` picks out the jobs'. */
export interface StandardEvent {
  /** The same in every attempt, so a receiver drops repeats by it. */
  id: string;
  type: string;
  timestamp: string;
  data: unknown;
}

const JOB_EVENTS = ["job.queued", "job.running", "job.succeeded", "job.failed", "job.canceled", "job.quota_exceeded"] as const;

/** A change of a job's status. Its data is the job at that moment. */
export interface JobEvent extends StandardEvent {
  type: (typeof JOB_EVENTS)[number];
  data: Job;
}

export function isJobEvent(event: StandardEvent): event is JobEvent {
  return JOB_EVENTS.some((type) => type === event.type);
}

/** A webhook in the format `svix`, whose body is the data alone and whose id is in a header. */
export interface SvixEvent {
  id: string;
  data: unknown;
}

interface CaseEvent<Version, Status extends string, Data = unknown> {
  id: string;
  type: `case.${Status}`;
  apiVersion: Version;
  occurredAt: string;
  data: { caseId: string; fileName?: string; jobStatus: Status } & Data;
}

/** A webhook in the format `accessful-2026-06-05`. */
export type AccessfulStartedEvent<Version = "2026-06-05"> =
  | CaseEvent<Version, "running">
  | CaseEvent<Version, "completed">
  | CaseEvent<Version, "failed">
  | CaseEvent<Version, "canceled">
  | CaseEvent<Version, "quota_exceeded">;

/** A webhook in the format `accessful`, which adds `case.queued`. */
export type AccessfulEvent =
  | AccessfulStartedEvent<"2026-06-26">
  | CaseEvent<"2026-06-26", "queued", { queuePosition: number; queueTotal: number; estimatedWaitSeconds: number }>;

interface AnalysisEvent<Status extends string> {
  /** The delivery's id. */
  id: string;
  event: `analysis.${Status}`;
  created_at: string;
  data: { status: Status } & Pick<Job, "id" | "file_name" | "result" | "error" | "output_url" | "created_at" | "finished_at">;
}

/** A webhook in the format `extract`. */
export type ExtractEvent = AnalysisEvent<"succeeded"> | AnalysisEvent<"failed">;

/** The event of each built-in format. */
export interface WebhookEvents {
  standard: StandardEvent;
  svix: SvixEvent;
  accessful: AccessfulEvent;
  "accessful-2026-06-05": AccessfulStartedEvent;
  extract: ExtractEvent;
}

export type WebhookFormat = keyof WebhookEvents;
