export * from "../index.js";
export { Ringback } from "./client.js";
