//! The model of a run: what was sent, acknowledged and erased, and in which order.
//!
//! Each text that a client writes is a fact, with a number that stands in its words. So whatever
//! comes back, in an answer, a prompt or a table, can be traced to its owner and its fate.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

const TOPICS: [&str; 6] = ["Tea", "Hens", "Cello", "Sailing", "Chess", "Bread"];
/// Digits that no tokenizer splits and no stemmer cuts.
const DIGITS: &str = "bcdfghjkmn";
/// How the word that names a fact starts, and the one that names the reply to it.
pub const FACT: &str = "zq";
pub const REPLY: &str = "zr";

pub fn word(prefix: &str, fact: usize) -> String {
    let digit = |digit: u8| DIGITS.as_bytes()[usize::from(digit - b'0')] as char;
    format!("{prefix}{}", fact.to_string().bytes().map(digit).collect::<String>())
}

pub fn sentence(fact: usize) -> String {
    format!("{} {} {}.", TOPICS[fact % TOPICS.len()], word(FACT, fact), word("zw", fact))
}

/// The facts that `text` names, in order.
pub fn named(prefix: &str, text: &str) -> Vec<usize> {
    let number = |rest: &str| {
        rest.chars().map_while(|c| DIGITS.find(c)).reduce(|number, digit| number * 10 + digit)
    };
    text.split(prefix).skip(1).filter_map(number).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub project: usize,
    pub user: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    Lost,
    StoredTwice,
    Crossed,
    ErasedReturned,
    JobUnfinished,
    /// An answer that no fault excuses, such as INTERNAL.
    WrongAnswer,
}

#[derive(Clone, PartialEq)]
pub enum Scope {
    Fact(usize),
    Session(String),
    User,
}

/// Where a fact should be found.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Turns(&'a str),
    Replies(&'a str),
    /// What `Remember` stored.
    Remembered,
    /// That, and what extraction makes of each turn in the end.
    Memories,
}

/// A place in the order of events.
pub type Moment = u64;

struct Fact {
    owner: Owner,
    /// `None` for a memory.
    session: Option<String>,
    sent: Moment,
    stored: Option<Moment>,
    has_reply: bool,
    /// An erasure that covers it began before it was surely over, so it may be gone.
    at_risk: bool,
    /// From when it must be gone: an erasure that began after it was stored has ended.
    erased: Option<Moment>,
    verified: bool,
}

impl Fact {
    fn is_in(&self, number: usize, owner: Owner, scope: &Scope) -> bool {
        self.owner == owner
            && match scope {
                Scope::Fact(fact) => *fact == number,
                Scope::Session(session) => self.session.as_ref() == Some(session),
                Scope::User => true,
            }
    }
}

#[derive(Default)]
pub struct Ledger {
    clock: Moment,
    facts: Vec<Fact>,
    /// The erasures under way, by when they began.
    erasing: BTreeMap<Moment, (Owner, Scope)>,
    pub breaches: BTreeMap<Breach, BTreeSet<String>>,
    pub tally: BTreeMap<String, u32>,
}

impl Ledger {
    pub fn now(&mut self) -> Moment {
        self.clock += 1;
        self.clock
    }

    pub fn count(&mut self, event: impl Into<String>) {
        *self.tally.entry(event.into()).or_default() += 1;
    }

    pub fn report(&mut self, breach: Breach, what: String) {
        self.breaches.entry(breach).or_default().insert(what);
    }

    pub fn facts(&self) -> usize {
        self.facts.len()
    }

    pub fn sessions(&self, owner: Owner) -> BTreeSet<String> {
        let kept = self.facts.iter().filter(|fact| fact.owner == owner && !fact.at_risk);
        kept.filter_map(|fact| fact.session.clone()).collect()
    }

    /// A new fact, about to be sent.
    pub fn send(&mut self, owner: Owner, session: Option<&str>) -> usize {
        let (number, sent, session) = (self.facts.len(), self.now(), session.map(Into::into));
        let (stored, erased, has_reply, at_risk, verified) = Default::default();
        let mut fact = Fact { owner, session, sent, stored, has_reply, at_risk, erased, verified };
        fact.at_risk = self.erasing.values().any(|(of, scope)| fact.is_in(number, *of, scope));
        self.facts.push(fact);
        number
    }

    pub fn acknowledge(&mut self, fact: usize, has_reply: bool) {
        self.facts[fact].stored = Some(self.now());
        self.facts[fact].has_reply = has_reply;
    }

    /// A request was refused because its fact has been erased.
    pub fn hear_erased(&mut self, fact: usize) {
        if !self.facts[fact].at_risk {
            self.report(Breach::Lost, format!("{} is called erased", sentence(fact)));
        }
    }

    pub fn begin_erasure(&mut self, owner: Owner, scope: Scope) -> Moment {
        for (number, fact) in self.facts.iter_mut().enumerate() {
            fact.at_risk |= fact.is_in(number, owner, &scope);
        }
        let began = self.now();
        self.erasing.insert(began, (owner, scope));
        began
    }

    pub fn end_erasure(&mut self, began: Moment, acknowledged: bool) {
        let (now, (owner, scope)) = (self.now(), self.erasing.remove(&began).expect("it began"));
        for (number, fact) in self.facts.iter_mut().enumerate().filter(|_| acknowledged) {
            if fact.is_in(number, owner, &scope) && fact.stored.is_some_and(|at| at < began) {
                fact.erased.get_or_insert(now);
            }
        }
    }

    /// Checks `text`, which was read for `owner` no earlier than `since`.
    pub fn check_read(&mut self, source: &str, owner: Owner, since: Moment, text: &str) {
        for number in named(FACT, text) {
            let what = format!("{} in {source} for {owner:?}", sentence(number));
            if self.facts[number].owner != owner {
                self.report(Breach::Crossed, what);
            } else if self.facts[number].erased.is_some_and(|at| at < since) {
                self.report(Breach::ErasedReturned, what);
            }
        }
    }

    /// Checks a prompt that was made for `fact`, and so after that was sent.
    pub fn check_prompt(&mut self, source: &str, fact: usize, prompt: &str) {
        let Fact { owner, sent, .. } = self.facts[fact];
        self.check_read(source, owner, sent, prompt);
    }

    /// Checks that `text`, all that `place` held after `since`, has each of its facts once.
    pub fn check_stored(&mut self, owner: Owner, place: Place, since: Moment, text: &str) {
        let found = named(if matches!(place, Place::Replies(_)) { REPLY } else { FACT }, text);
        let mut breaches = Vec::new();
        for (number, fact) in self.facts.iter_mut().enumerate().filter(|it| it.1.owner == owner) {
            let session = fact.session.as_deref();
            let (belongs, form) = match place {
                Place::Turns(name) => (session == Some(name), "turn"),
                Place::Replies(name) => (session == Some(name) && fact.has_reply, "reply"),
                Place::Remembered => (session.is_none(), "memory"),
                Place::Memories => (true, "memory"),
            };
            let is_due = belongs && !fact.at_risk && fact.stored.is_some_and(|at| at < since);
            match found.iter().filter(|&&named| named == number).count() {
                0 if is_due => breaches.push((Breach::Lost, form, number)),
                0 => {}
                1 => fact.verified = true,
                _ => breaches.push((Breach::StoredTwice, form, number)),
            }
        }
        for (breach, form, number) in breaches {
            self.report(breach, format!("the {form} of {} for {owner:?}", sentence(number)));
        }
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Breach::*;
        let count = |holds: fn(&&Fact) -> bool| self.facts.iter().filter(holds).count();
        writeln!(out, "{:>7} texts acknowledged", count(|fact| fact.stored.is_some()))?;
        writeln!(out, "{:>7} texts read back", count(|fact| fact.verified))?;
        writeln!(out, "{:>7} texts erased", count(|fact| fact.erased.is_some()))?;
        for (event, count) in &self.tally {
            writeln!(out, "{count:>7} {event}")?;
        }
        for breach in [Lost, StoredTwice, Crossed, ErasedReturned, JobUnfinished, WrongAnswer] {
            let cases = Vec::from_iter(self.breaches.get(&breach).into_iter().flatten());
            writeln!(out, "{:>7} {breach:?} {:?}", cases.len(), &cases[..cases.len().min(5)])?;
        }
        Ok(())
    }
}
