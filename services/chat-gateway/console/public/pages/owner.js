// The page of one user, or of what the whole project shares.

import { useCaller } from "../lib/caller.js";
import { count, number } from "../lib/format.js";
import { useCall } from "../lib/load.js";
import { html } from "../lib/preact.js";
import { link, linkTo, redirect, route } from "../lib/route.js";
import { PEOPLE } from "../sample/people.js";
import { Button } from "../ui/controls.js";
import { Badge, Meta, Time } from "../ui/display.js";
import { askToForget } from "../ui/erase.js";
import { Heading, Tabs } from "../ui/shell.js";
import { Empty } from "../ui/states.js";
import { Documents } from "./documents.js";
import { MemoryDialog } from "./memories/detail.js";
import { Picker } from "./memories/index.js";
import { Profile } from "./profile.js";
import { Sessions } from "./sessions.js";
import { State } from "./state.js";
import { Timeline } from "./timeline/index.js";

/** @typedef {{ owner: Owner, holdings?: Holdings }} TabProps */

/**
 * @type {{ name: string, label: string, view: (props: TabProps) => View, usersOnly?: boolean,
 *   size?: (holdings: Holdings) => number | undefined }[]}
 */
const TABS = [
  { name: "profile", label: "Profile", view: Profile, usersOnly: true },
  { name: "memories", label: "Memories", view: Picker, size: (it) => it.user?.memories },
  { name: "timeline", label: "Timeline", view: Timeline },
  {
    name: "sessions",
    label: "Sessions",
    view: Sessions,
    usersOnly: true,
    size: (it) => it.sessions,
  },
  { name: "documents", label: "Documents", view: Documents, size: (it) => it.documents },
  { name: "state", label: "Agent state", view: State },
];

/** @param {{ userId: string, holdings?: Holdings }} props */
function UserHeading({ userId, holdings }) {
  const { mayWrite } = useCaller();
  const user = holdings?.user;
  const parts = user
    ? [html`Active <${Time} time=${user.lastActiveAt} />`, count(user.turns, "turn"), user.timeZone]
    : [holdings && "Nothing is stored for this user"];
  const isSample = PEOPLE.some(({ id }) => id === userId);
  const about = html`${isSample && html`<${Badge} tone="warn">Fictional sample<//>`}<${Meta} parts=${parts} />`;
  const after = () => redirect(linkTo({ userId }, "profile"));
  const forget = () =>
    askToForget({
      title: "Forget this user?",
      subject: userId,
      request: { userId, all: true },
      after,
    });
  return html`<${Heading} title=${userId} about=${about}>
    <${Button} icon="chat" href=${link(["playground"], { user: userId })}>${mayWrite ? "Chat" : "Try a recall"}<//>
    ${mayWrite && user && html`<${Button} icon="trash" onClick=${forget}>Forget user<//>`}
  <//>`;
}

/** @param {{ owner: Owner, tab?: string }} props */
export function OwnerPage({ owner, tab }) {
  const { boundUserId } = useCaller();
  const { memory } = route.use().params;
  const isReached = !boundUserId || boundUserId === owner.userId;
  const holdings = useCall("get-user", isReached ? owner : null).data;
  if (!isReached) {
    const home = html`<${Button} href=${link(["users", boundUserId])}>Go to ${boundUserId}<//>`;
    return html`<${Heading} title="Out of reach" />
      <${Empty} icon="lock" title="Your key is bound to one user" action=${home}>
        To open this link, sign in with a key for the whole project.
      <//>`;
  }
  const tabs = TABS.filter(({ usersOnly }) => owner.userId || !usersOnly);
  const current = tabs.find(({ name }) => name === tab) ?? tabs[0];
  const links = tabs.map(({ name, label, size }) => {
    const amount = holdings && size?.(holdings);
    return {
      label,
      href: linkTo(owner, name),
      current: name === current.name,
      count: amount ? number(amount) : "",
    };
  });
  const heading = owner.userId
    ? html`<${UserHeading} userId=${owner.userId} holdings=${holdings} />`
    : html`<${Heading} title="Shared" about="What belongs to the whole project. Every user's recall reads it too." />`;
  return html`${heading}
    <${Tabs} tabs=${links} />
    <${current.view} owner=${owner} holdings=${holdings} />
    ${memory && html`<${MemoryDialog} key=${memory} owner=${owner} memoryId=${memory} />`}`;
}
