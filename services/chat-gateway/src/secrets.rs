//! Redacts what is surely a secret before it is stored. What only might be one stays: a locker
//! code or an order number is what users want remembered.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const MARK: &str = "[redacted]";

static KEYS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        \b(?: sk-[\w-]{20,} | ks_[0-9a-f]{48} | (?:sk|rk)_(?:live|test)_\w{16,} | whsec_\w{24,}
            | (?:AKIA|ASIA)[0-9A-Z]{16}\b | AIza[\w-]{35} | gh[pousr]_\w{30,} | github_pat_\w{40,}
            | glpat-[\w-]{20,} | xox[abprs]-[\w-]{20,} | (?:hf|npm|gsk)_[0-9A-Za-z]{30,} | pa-[\w-]{40,}
            | eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,} )
        | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[\w\s+/=:,\\-]*?(?:-----END[A-Z\ ]*KEY-----|\z)
        | \bBearer\ (?<bearer>[\w.~+/-]{24,}=*)
        | ://[\w.%-]*:(?<url>[\w.%!*+~^&=-]{3,})@",
    )
});

static CARDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)\b(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|3[4-8]\d\d|6[0245]\d\d)(?:[ -]?\d){10,12}\b")
});

static OTHER_NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(order|tracking|invoice|ticket|imei|serial|ref|reference|booking|id)\b[^.,;]{0,20}$",
    )
});

static STATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi)
        (?<mine>(?:my|our|mein|mon|mi|minha|mijn)\ (?:[a-z-]+\ ){0,2})?
        (?: pass(?:word|phrase|wort|wd) | kennwort | wachtwoord | mot\ de\ passe | contraseña | senha
          | пароль | 密码 | 密碼 | パスワード | 비밀번호 | (?:api|secret|access)[\ _-]?(?:key|token) )
        ["']?
        (?<link> (?:\ (?:for|to|of|on|at)(?:\ [a-z0-9.'-]+){1,3}?)??
            (?: \ (?:is\ now|is|was|to|ist|lautet|est|es|é|è):?\ + | \ *(?:[:=：]|是|は|는)\ * )
          | \ + )
        (?: "(?<double>[^"\n]{4,100})" | '(?<single>[^'\n]{4,100})' | `(?<tick>[^`\n]{4,100})`
          | (?<bare>[!-~äöüßéèñç]{4,200})(?<end>$|\n)? )"#,
    )
});

/// What people say of a password, rather than what it is.
const REMARKS: [&str; 22] = [
    "wrong",
    "incorrect",
    "invalid",
    "correct",
    "right",
    "weak",
    "strong",
    "long",
    "short",
    "safe",
    "secure",
    "secret",
    "private",
    "simple",
    "easy",
    "fine",
    "gone",
    "lost",
    "stolen",
    "reset",
    "blank",
    "falsch",
];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Redacts the secrets in `texts`, also where one text only repeats another's.
pub fn redact(texts: &mut [&mut String]) {
    /// Anything shorter would also match ordinary words and numbers.
    const REPEATED_FROM_BYTES: usize = 8;
    const MOST_REPEATED: usize = 64;
    let mut secrets = BTreeSet::new();
    for text in texts.iter_mut() {
        let (mut redacted, mut from) = (String::new(), 0);
        for range in find(text) {
            if range.start >= from {
                redacted.extend([&text[from..range.start], MARK]);
            }
            from = from.max(range.end);
            if range.len() >= REPEATED_FROM_BYTES && is_unusual(&text[range.clone()]) {
                secrets.insert(text[range].to_owned());
            }
        }
        if from > 0 {
            **text = redacted + &text[from..];
        }
    }
    for secret in secrets.iter().take(MOST_REPEATED) {
        texts.iter_mut().for_each(|text| **text = text.replace(secret, MARK));
    }
}

fn find(text: &str) -> Vec<Range<usize>> {
    let keys = KEYS.captures_iter(text).map(|found| {
        found.name("bearer").or(found.name("url")).unwrap_or(found.get_match()).range()
    });
    let cards = CARDS.find_iter(text).filter(|number| {
        let before =
            &text[text.floor_char_boundary(number.start().saturating_sub(40))..number.start()];
        let is_decimal =
            before.ends_with('.') && before[..before.len() - 1].ends_with(char::is_numeric);
        let is_other = OTHER_NUMBERS.is_match(before) && !before.to_lowercase().contains("card");
        passes_luhn(number.as_str()) && !is_decimal && !is_other
    });
    let stated = STATED.captures_iter(text).filter_map(|found| stated_secret(&found));
    let mut ranges: Vec<_> = keys.chain(cards.map(|number| number.range())).chain(stated).collect();
    ranges.sort_by_key(|range| range.start);
    ranges
}

fn stated_secret(found: &Captures) -> Option<Range<usize>> {
    let link = found["link"].trim();
    let is_placeholder =
        |value: &str| value.starts_with(['<', '{', '[']) || value.starts_with("${");
    if let Some(quoted) = ["double", "single", "tick"].into_iter().find_map(|name| found.name(name))
    {
        return (!is_placeholder(quoted.as_str())).then(|| quoted.range());
    }
    let bare = found.name("bare")?;
    let value = bare.as_str().trim_end_matches(['.', ',', ';', ':', '?', ')']);
    let is_code = is_placeholder(value) || value.contains(['(', '[']) || value.contains("env.");
    let ends_clause = value.len() < bare.len() || found.name("end").is_some();
    let is_plain_word = found.name("mine").is_some()
        && !(link.is_empty() || link.ends_with("to"))
        && ends_clause
        && !REMARKS.contains(&value.trim_end_matches('!').to_lowercase().as_str())
        && !["ed", "ing", "ed!", "ing!"].iter().any(|ending| value.ends_with(ending));
    let is_secret = !is_code && value.len() >= 4 && (is_unusual(value) || is_plain_word);
    is_secret.then(|| bare.start()..bare.start() + value.len())
}

/// No word of any language looks like this.
fn is_unusual(value: &str) -> bool {
    let inner = value.trim_end_matches('!').trim_start_matches('$');
    inner.contains(|c: char| c.is_ascii_digit() || "!@#$%^&".contains(c))
        || inner.matches('-').count() >= 2
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    let weigh =
        |(at, digit): (usize, u32)| if at % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 };
    digits.enumerate().map(weigh).sum::<u32>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(text: &str) -> String {
        let mut text = text.to_owned();
        redact(&mut [&mut text]);
        text
    }

    #[test]
    fn sure_secrets_go() {
        let key = format!("use sk-ant-{} for it", "a1B2".repeat(8));
        for (text, expected) in [
            ("I bank at Norvik, password Plum-88-Kite", "I bank at Norvik, password [redacted]"),
            ("My password is swordfish.", "My password is [redacted]."),
            (
                "the password for my router is hunter2, ok?",
                "the password for my router is [redacted], ok?",
            ),
            ("I changed my password to Tr0ub4dor&3", "I changed my password to [redacted]"),
            ("Mein Passwort lautet Grün99", "Mein Passwort lautet [redacted]"),
            ("我的密码是abc12345，别告诉别人", "我的密码是[redacted]，别告诉别人"),
            (r#"{"password": "open sesame"}"#, r#"{"password": "[redacted]"}"#),
            ("Card 4111 1111 1111 1111 exp 04/29", "Card [redacted] exp 04/29"),
            ("pay the order by card 378282246310005", "pay the order by card [redacted]"),
            ("postgres://app:s3cret@db/x", "postgres://app:[redacted]@db/x"),
            (&key, "use [redacted] for it"),
        ] {
            assert_eq!(redacted(text), expected);
        }
    }

    #[test]
    fn what_only_looks_like_one_stays() {
        for text in [
            "My locker code is 4417",
            "Order number 4111111111111111 is late",
            "Tracking 4111 1111 1111 1112",
            "I forgot my password again.",
            "My password is wrong.",
            "My password was changed.",
            "The password manager is 1Password",
            "password = os.environ['DB_PASSWORD']",
            "def login(user: str, password: str) -> bool",
            "pi is near 3.4111111111111111",
        ] {
            assert_eq!(redacted(text), text);
        }
    }

    #[test]
    fn a_reply_that_repeats_a_secret_loses_it_too() {
        let (mut said, mut reply) =
            ("password: Plum-88-Kite".to_owned(), "Plum-88-Kite, noted".to_owned());
        redact(&mut [&mut reply, &mut said]);
        assert_eq!(reply, "[redacted], noted");
    }

    #[test]
    fn fuzz_secrets() {
        let examples = [
            "My password for the bank is 'Plum-88', passwort: Grün99. 密码是abc12345",
            "1.4111 1111 1111 1111 order card 378282246310005 ://app:s3cret@db",
            "-----BEGIN PRIVATE KEY-----\nAA== Bearer abcdefghijklmnopqrstuvwxyz",
        ];
        keepsake_fuzz::text(&examples, |text| {
            // Whatever stands before a key, it goes.
            let key = "a1".repeat(24);
            assert!(!redacted(&format!("{text} ks_{key}")).contains(&key) || text.contains(&key));
            let result = redacted(text);
            assert!(result == text || result.contains(MARK));
        });
    }
}
