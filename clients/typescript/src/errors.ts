/** The name of a gRPC status. */
export type Status =
  | "INVALID_ARGUMENT"
  | "UNAUTHENTICATED"
  | "PERMISSION_DENIED"
  | "NOT_FOUND"
  | "FAILED_PRECONDITION"
  | "ABORTED"
  | "RESOURCE_EXHAUSTED"
  | "UNAVAILABLE"
  | "DEADLINE_EXCEEDED"
  | "INTERNAL"
  | "UNKNOWN";

/** An error as the HTTP API writes it. */
export interface Fault {
  status: Status;
  message: string;
  reason?: string;
  field?: string;
}

/** A failed call. */
export class KeepsakeError extends Error {
  override readonly name = "KeepsakeError";
  readonly status: Status;
  /** The stable cause, such as FIELD_TOO_LARGE; empty if Keepsake did not answer. */
  readonly reason: string;
  /** The field at fault, such as turns[3].text. */
  readonly field: string;
  /** How long the server asked to wait. */
  retryAfterMs: number | undefined;
  /** Send it with a later try, which then has no second effect. */
  requestId: string | undefined;

  constructor({ status, message, reason = "", field = "" }: Fault, cause?: unknown) {
    super(message, cause === undefined ? {} : { cause });
    this.status = status;
    this.reason = reason;
    this.field = field;
  }
}

/** For the answers of a proxy or load balancer, which have no error of ours in their body. */
const STATUSES: Record<number, Status> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  429: "RESOURCE_EXHAUSTED",
  502: "UNAVAILABLE",
  503: "UNAVAILABLE",
  504: "DEADLINE_EXCEEDED",
};

export async function fromResponse(response: Response): Promise<KeepsakeError> {
  const body = await response.json().catch(() => undefined);
  const status = STATUSES[response.status] ?? "UNKNOWN";
  const foreign = { status, message: `${response.url} answered with HTTP ${response.status}` };
  const error = new KeepsakeError(body?.error?.reason ? body.error : foreign);
  const after = response.headers.get("retry-after");
  if (after) {
    const delay = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
    if (delay >= 0) error.retryAfterMs = delay;
  }
  return error;
}

export function fromNetwork(cause: unknown, url: string): KeepsakeError {
  let root = cause;
  while (root instanceof Error && root.cause) root = root.cause;
  const message = `the call to ${url} failed: ${root instanceof Error ? root.message : root}`;
  return new KeepsakeError({ status: "UNAVAILABLE", message }, cause);
}
