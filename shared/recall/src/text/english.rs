//! What the ranker knows of English. Each rule applies alike to queries and to stored text, and
//! only to words spelled in ASCII, so other languages keep their words.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Hints that a text's small words give of what it is about.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cues(u8);

impl Cues {
    pub const I: Self = Self(1);
    pub const YOU: Self = Self(2);
    pub const WE: Self = Self(32);
    /// Any word of the first person.
    pub const SELF: Self = Self(64);
    /// A word that other languages do not share.
    pub const ENGLISH: Self = Self(128);
    /// It places something in time.
    pub const TIME: Self = Self(4);
    /// It points back at something said before.
    pub const POINTER: Self = Self(8);
    const STOP: Self = Self(16);

    pub fn has(self, cue: Self) -> bool {
        self.0 & cue.0 != 0
    }

    pub fn add(&mut self, cues: Self) {
        self.0 |= cues.0;
    }

    /// The cues of one lower-case word.
    pub fn of(word: &str) -> Self {
        CUES.get(word).copied().unwrap_or_default()
    }
}

/// The sort of answer that a question asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Time,
    Number,
    Name,
}

impl Wanted {
    pub fn by(question: &str) -> Option<Self> {
        let question = question.to_lowercase();
        let words: Vec<_> = super::words::words(&question).collect();
        let is_unit = |word: &str| {
            ["day", "week", "month", "year", "date"].contains(&word.trim_end_matches('s'))
        };
        let asked = (0..words.len()).find_map(|at| match words[at..] {
            ["how", "long", ..] => Some(Self::Time),
            ["how", "many", unit, ..] | ["what" | "which", unit, ..] if is_unit(unit) => {
                Some(Self::Time)
            }
            ["how", "many" | "much" | "old", ..] => Some(Self::Number),
            _ => None,
        });
        asked.or(match words[..] {
            ["when", ..] | ["and", "when", ..] => Some(Self::Time),
            ["where" | "who" | "which", ..] => Some(Self::Name),
            _ => None,
        })
    }
}

/// Some are also words of other languages ("by", "or", "was"), which meaning alone then matches.
const STOP: &str = "a about after again all also am an and any are as at be because been before \
    being both but by can could did do does doing during each for from had has have having he her \
    here hers herself him himself his how i if in into is it its itself just me more most my \
    myself no nor not of on only or other our ours ourselves own same she should so some such than \
    that the their theirs them themselves then there these they this those through to too until \
    us very was we were what when where which while who whom whose why with would you your yours \
    yourself";

const TIME: &str = "yesterday today tonight tomorrow ago last next recently since week weeks \
    weekend month months year years monday tuesday wednesday thursday friday saturday sunday \
    january february march april june july august september october november december spring \
    summer autumn winter morning";

static CUES: LazyLock<FxHashMap<&str, Cues>> = LazyLock::new(|| {
    let lists = [
        (STOP, Cues::STOP),
        ("i my mine myself", Cues::I),
        ("we our us", Cues::WE),
        ("i me my mine myself we our", Cues::SELF),
        ("what when where which who why how did does would could the and with that", Cues::ENGLISH),
        ("you your yours", Cues::YOU),
        (TIME, Cues::TIME),
        ("it its that this those these they them their he him his she her there", Cues::POINTER),
    ];
    let mut cues = FxHashMap::<_, Cues>::default();
    for (words, cue) in lists {
        words.split(' ').for_each(|word| cues.entry(word).or_default().add(cue));
    }
    cues
});

/// Forms that a suffix stemmer cannot join: "When did I buy it?" must find "I bought it".
const IRREGULAR: &str = "ate:eat eaten:eat became:become began:begin begun:begin bought:buy \
    broke:break broken:break brought:bring built:build came:come caught:catch children:child \
    chose:choose chosen:choose drank:drink drawn:draw drew:draw driven:drive drove:drive \
    feet:foot felt:feel flew:fly flown:fly forgot:forget fought:fight found:find gave:give \
    given:give goes:go gone:go went:go got:get gotten:get grew:grow grown:grow heard:hear \
    held:hold kept:keep knew:know known:know learnt:learn lost:lose made:make men:man met:meet \
    paid:pay ran:run ridden:ride rode:ride said:say sang:sing sung:sing saw:see seen:see \
    sent:send slept:sleep sold:sell spent:spend spoke:speak spoken:speak stole:steal \
    stolen:steal swam:swim taken:take took:take taught:teach teeth:tooth thought:think \
    threw:throw told:tell women:woman won:win wore:wear worn:wear written:write wrote:write";

static BASE_FORMS: LazyLock<FxHashMap<&str, &str>> =
    LazyLock::new(|| IRREGULAR.split(' ').filter_map(|pair| pair.split_once(':')).collect());

pub fn is_stop_word(word: &str) -> bool {
    Cues::of(word).has(Cues::STOP)
}

pub fn stem(word: &str) -> String {
    let base = BASE_FORMS.get(word).copied().unwrap_or(word);
    rust_stemmers::Stemmer::create(rust_stemmers::Algorithm::English).stem(base).into_owned()
}
