export type { CallOptions } from "./call.js";
export { KeepsakeError, type Status } from "./errors.js";
export * from "./generated.js";
export type { ClientOptions } from "./settings.js";
