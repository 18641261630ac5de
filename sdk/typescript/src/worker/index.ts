export { JobFailure } from "./task.js";
export type { Handler, InputFile, Logger, Outcome, Progress, Task } from "./task.js";
export { work } from "./work.js";
export type { WorkOptions } from "./work.js";
