import { createContext, useContext } from "./preact.js";

export const CallerContext = createContext(/** @type {Caller} */ ({}));

/** Who is signed in, and what their key may do. */
export function useCaller() {
  const caller = useContext(CallerContext);
  const { access, boundUserId } = caller.key;
  return { ...caller, boundUserId, mayWrite: access !== "read", isAdmin: access === "admin" };
}
