// A made-up history. These people, their employers and their orders do not exist.

/**
 * A memory is stated by the user turn that it follows, in the words `from`; one with no turn is the
 * backend's. Of two with one `topic` the later supersedes the earlier, unless it `disputes` it.
 * @typedef {{ text: string, category: string, importance: number, from?: string, topic?: string,
 *   disputes?: boolean, lastsDays?: number, more?: Fields }} Fact
 * @typedef {{ id?: string, daysAgo: number, exchanges?: [string, string][], facts: Fact[] }} Day
 * @typedef {{ id: string, timeZone: string, days: Day[], documents?: Fields[], state?: Fields[] }} Person
 */

const [EPISODE, HABIT] = [{ memoryType: "episodic" }, { memoryType: "procedural", standing: true }];

/** @type {Person[]} */
export const PEOPLE = [
  {
    id: "fictional-ines",
    timeZone: "Europe/Lisbon",
    days: [
      {
        id: "getting-started",
        daysAgo: 360,
        exchanges: [
          [
            "Hi! I live in Lisbon and work as a nurse at Santa Aurora hospital.",
            "Good to meet you. What can I help with?",
          ],
          [
            "Mostly meal plans. I'm allergic to peanuts, and please keep answers short.",
            "Short, and no peanuts. Noted.",
          ],
        ],
        facts: [
          {
            text: "Lives in Lisbon",
            from: "I live in Lisbon",
            topic: "home",
            category: "home",
            importance: 0.8,
          },
          {
            text: "Works as a nurse at Santa Aurora hospital",
            from: "work as a nurse at Santa Aurora hospital",
            topic: "job",
            category: "work",
            importance: 0.7,
          },
          {
            text: "Is allergic to peanuts",
            from: "I'm allergic to peanuts",
            category: "health",
            importance: 1,
            more: { standing: true },
          },
          {
            text: "Wants short answers",
            from: "please keep answers short",
            category: "preference",
            importance: 0.7,
            more: HABIT,
          },
        ],
      },
      {
        daysAgo: 355,
        facts: [
          {
            text: "Is on the Free plan",
            topic: "plan",
            category: "account",
            importance: 0.6,
            more: { key: "plan" },
          },
        ],
      },
      {
        id: "new-puppy",
        daysAgo: 290,
        exchanges: [
          [
            "We adopted a beagle called Marzipan! How often should he walk?",
            "Congratulations! Two or three short walks a day while he is young.",
          ],
          [
            "I've started running too, 5 km twice a week. Can he come?",
            "Not until he is about a year old.",
          ],
        ],
        facts: [
          {
            text: "Has a beagle called Marzipan",
            from: "We adopted a beagle called Marzipan",
            category: "family",
            importance: 0.8,
            more: { pinned: true },
          },
          {
            text: "Runs 5 km twice a week",
            from: "I've started running too, 5 km twice a week",
            topic: "running",
            category: "health",
            importance: 0.4,
            more: { agentId: "coach" },
          },
        ],
      },
      {
        id: "the-move",
        daysAgo: 205,
        exchanges: [
          [
            "Big news: I moved to Porto, to be near my sister Rita.",
            "That is big news. How is the new place?",
          ],
          [
            "Full of boxes. I now teach nursing at the Ribeira college.",
            "Shall I plan quick dinners for the first week?",
          ],
        ],
        facts: [
          {
            text: "Lives in Porto",
            from: "I moved to Porto",
            topic: "home",
            category: "home",
            importance: 0.8,
          },
          {
            text: "Teaches nursing at the Ribeira college",
            from: "I now teach nursing at the Ribeira college",
            topic: "job",
            category: "work",
            importance: 0.7,
          },
          {
            text: "Has a sister, Rita, who lives in Porto",
            from: "to be near my sister Rita",
            category: "family",
            importance: 0.6,
          },
        ],
      },
      {
        daysAgo: 160,
        facts: [
          {
            text: "Is on the Pro plan",
            topic: "plan",
            category: "account",
            importance: 0.6,
            more: { key: "plan" },
          },
        ],
      },
      {
        id: "training",
        daysAgo: 120,
        exchanges: [
          [
            "I'm training for a half marathon now, four runs a week.",
            "Then eat more on the long-run days.",
          ],
          [
            "I sprained my ankle though, so no hills for six weeks.",
            "Flat routes along the river it is.",
          ],
        ],
        facts: [
          {
            text: "Trains for a half marathon, four runs a week",
            from: "I'm training for a half marathon now, four runs a week",
            topic: "running",
            category: "health",
            importance: 0.5,
            more: { agentId: "coach" },
          },
          {
            text: "Avoids hills while a sprained ankle heals",
            from: "I sprained my ankle though, so no hills for six weeks",
            lastsDays: 42,
            category: "health",
            importance: 0.6,
            more: { agentId: "coach", pinned: true },
          },
        ],
      },
      {
        daysAgo: 100,
        facts: [
          {
            text: "Skips runs after late classes; suggest mornings",
            category: "preference",
            importance: 0.3,
            more: { memoryType: "procedural", agentId: "coach", private: true },
          },
        ],
      },
      {
        id: "by-the-sea",
        daysAgo: 45,
        exchanges: [
          ["We moved again, to a flat by the sea in Matosinhos.", "Marzipan must love the beach."],
          [
            "He does. Also, I stopped eating meat, but fish is fine.",
            "You are in the right town for fish.",
          ],
        ],
        facts: [
          {
            text: "Lives in Matosinhos, by the sea",
            from: "We moved again, to a flat by the sea in Matosinhos",
            topic: "home",
            category: "home",
            importance: 0.8,
          },
          {
            text: "Eats fish but no meat",
            from: "I stopped eating meat, but fish is fine",
            category: "preference",
            importance: 0.7,
          },
        ],
      },
      {
        id: "race-day",
        daysAgo: 6,
        exchanges: [
          ["I finished the half marathon in 2:04!", "Well done! Take an easy week."],
          [
            "Can Rita share my meal plans? I'm on the Family plan.",
            "Our records say Pro, so I will have someone check.",
          ],
        ],
        facts: [
          {
            text: "Finished a first half marathon in 2:04",
            from: "I finished the half marathon in 2:04",
            category: "health",
            importance: 0.5,
            more: EPISODE,
          },
          {
            text: "Is on the Family plan",
            from: "I'm on the Family plan",
            topic: "plan",
            disputes: true,
            category: "account",
            importance: 0.5,
          },
        ],
      },
    ],
    documents: [
      {
        documentId: "recipes",
        title: "Weeknight recipes",
        format: "markdown",
        text: "# Sardines with tomato rice\n\nSimmer rice with onion and tomato for 18 minutes. Grill the sardines for three minutes a side.\n\n# Chickpea and cod salad\n\nFlake poached cod over chickpeas, boiled egg and parsley. Dress with oil and vinegar.",
      },
    ],
    state: [
      { agentId: "coach", key: "plan/week", value: '{"phase": "taper", "runs": 2}' },
      { agentId: "coach", key: "plan/week", value: '{"phase": "recovery", "runs": 1}' },
      { key: "shopping-list", value: '["rice", "sardines", "parsley"]' },
    ],
  },
  {
    id: "fictional-kenji",
    timeZone: "America/Vancouver",
    days: [
      {
        id: "first-deploy",
        daysAgo: 140,
        exchanges: [
          [
            "Our billing service is written in Python. Always show me code before prose.",
            "Code first from now on.",
          ],
        ],
        facts: [
          {
            text: "The billing service is written in Python",
            from: "Our billing service is written in Python",
            topic: "stack",
            category: "work",
            importance: 0.7,
          },
          {
            text: "Wants code before prose",
            from: "Always show me code before prose",
            category: "preference",
            importance: 0.8,
            more: HABIT,
          },
        ],
      },
      {
        id: "the-rewrite",
        daysAgo: 12,
        exchanges: [
          ["We rewrote billing in Go, and it shipped today.", "Then I will answer in Go."],
        ],
        facts: [
          {
            text: "The billing service is written in Go",
            from: "We rewrote billing in Go",
            topic: "stack",
            category: "work",
            importance: 0.7,
          },
        ],
      },
    ],
  },
  {
    id: "fictional-amara",
    timeZone: "Africa/Lagos",
    days: [
      {
        id: "late-parcel",
        daysAgo: 3,
        exchanges: [
          [
            "Order QX-4417 never arrived. Email me, I can't take calls at work.",
            "Sorry about that. A replacement ships tomorrow.",
          ],
        ],
        facts: [
          {
            text: "Order QX-4417 never arrived",
            from: "Order QX-4417 never arrived",
            category: "account",
            importance: 0.6,
            more: EPISODE,
          },
          {
            text: "Prefers email to calls",
            from: "Email me, I can't take calls at work",
            category: "preference",
            importance: 0.6,
          },
        ],
      },
    ],
  },
];
