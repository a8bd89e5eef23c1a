// The ticked memories, in the order that the model gets them. They live in the address.

import { amend, ids, route } from "../../lib/route.js";

export const MOST_TICKED = 200;

/** `agentId` is who must ask for the private ones among them to be given. */
export function useSelection() {
  const { params } = route.use();
  return { memoryIds: ids(params.ids), agentId: params.as };
}

/** @param {Memory} memory */
export function tick(memory) {
  const ticked = [...ids(route.get().params.ids), memory.id];
  amend({ ids: ticked.join(","), ...(memory.private && { as: memory.agentId }) });
}

/** @param {string} id */
export function untick(id) {
  const left = ids(route.get().params.ids).filter((other) => other !== id);
  if (left.length > 0) amend({ ids: left.join(",") });
  else if (route.get().params.ids) untickAll();
}

export const untickAll = () => amend({ ids: "", as: "" });
