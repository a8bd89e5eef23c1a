//! The words that mark a change, an ending or a request to forget. A word that is missing here
//! costs a second call to the model; never a memory.

use std::sync::LazyLock;

use regex::Regex;

/// Each is a list of whole words, then one of fragments for scripts that have no spaces.
macro_rules! cues {
    ($($(#[$doc:meta])* $name:ident: $words:literal $(, $fragments:literal)?;)*) => {$(
        $(#[$doc])*
        pub static $name: LazyLock<Regex> = LazyLock::new(|| {
            let source = concat!(r"(?ix) \b(?:", $words, r")\b" $(, "|", $fragments)?);
            Regex::new(source).expect("the pattern is valid")
        });
    )*};
}

cues! {
    /// Something is different from before.
    CHANGE: r"now | nowadays | these\ days | from\ (here|today) | going\ forward | actually | update
        | mov(ed|ing) | relocated | chang(e|ed) | became | become | gone | went | turned | started
        | joined | migrated | new | promoted | made\ me | (up|down)graded | rescheduled | postponed | married
        | jetzt | nun | inzwischen | (um)?gezogen | gewechselt | neue[mnrs]? | maintenant | désormais
        | déménagé | changé | nouve(au|l|lle) | ahora | mud(é|ado|amos|ei|ou) | cambi(é|ado|ato)
        | nuev[oa] | agora | nov[oa] | ora | adesso | trasferit[oaie] | nuov[oa] | nu | verhuisd
        | flyttat | teraz | przeprowadził\p{L}{0,4} | теперь | сейчас | переехал[аи]? | artık | taşındım",
        "搬 | 现在 | 現在 | 换 | 換 | 改 | 引っ越 | 今は | 転職 | 変え | 이사 | 이제 | 바꿨 | الآن | انتقلت | अब";

    /// One thing takes the place of another.
    SWAP: r"instead | rather\ than | switch(ed|ing)? | swapped | traded | replaced | meant | wrong
        | correction | stattdessen | statt | plutôt | au\ lieu | en\ vez | em\ vez | invece | вместо",
        "换成 | 改成 | 改用 | 代わりに | 대신";

    /// Something has ended.
    ENDING: r"no\ (longer|more) | any\ ?more | quit | stop(ped)? | (gave|given)\ up | left | sold
        | (gave|given)\ (\p{L}{1,12}\ ){0,3}away | lost | died | passed\ away | cancell?ed | called\ off
        | ended | finished | dropped | split\ up | broke\ up | divorced | retired | resigned | fired
        | laid\ off | graduated | recovered | healed | outgrew | got\ rid | paid\ off | used\ to
        | (nicht|keine?n?)\ (\p{L}{1,12}\ )?mehr | aufgehört | verkauft | gekündigt | getrennt | gestorben
        | arrêté | quitté | vendu | (ne\ |n['’])\p{L}{1,12}\ plus | ya\ no | dejé | dejado | vendí
        | já\ não | parei | deixei | vendi | non\ \p{L}{1,12}\ più | smesso | niet\ meer | gestopt
        | już\ nie | больше\ не | бросила? | продала?",
        "不再 | 戒 | 辞 | 辭 | 卖了 | 分手 | やめ | 売っ | 別れ | 그만 | 끊었";

    NEGATION: r"no | not | never | nor | cannot | [a-z]{2,6}n['’]t | nicht | nie | keine?n? | ne | pas
        | jamais | nunca | não | non | niet | inte | ikke | не | нет",
        r"\bn['’] | 不 | 没 | 别 | 別 | ない | ません | 않 | 지\ 마";

    /// One more of a kind.
    ADDITION: r"also | too | another | second | as\ well | in\ addition | auch | außerdem | aussi
        | también | também | anche | ook | также | тоже",
        "也 | 还 | 還 | も[^うの]";

    /// It has not happened.
    HEDGE: r"if | might | maybe | perhaps | would | wish | hop(e|ing) | thinking\ (of|about)
        | considering | suppose | imagine | pretend | let['’]s\ play | vielleicht | würde | peut-être
        | quizás? | tal\ ?vez | forse | если | возможно",
        "如果 | 也许 | 可能 | もし | かも";

    /// A person can have any number of these.
    MANY: r"plays | likes | loves | enjoys | hates | dislikes | has | owns | keeps | speaks | knows
        | allergic | takes | drinks | eats | grows | collects | learning | interested | visited
        | spielt | mag | hat | spricht | allergisch | joue | aime | parle | allergique | toca | juega
        | gustan? | tiene | habla | alérgic[oa] | gosta | tem | fala | suona | играет | любит",
        "喜欢 | 喜歡 | 养 | 過敏 | 过敏 | 飼 | 好き | 좋아";

    /// A person has one of these at a time.
    ONE: r"lives | works\ (at|for|as) | drives | name | favou?rite | address | plan | tier | age
        | birthday | call\ (me|the\ user) | time\ ?zone | (reply|replies|answer|respond)\ in | wohnt | arbeitet | heißt | habite
        | travaille | vive | trabaja | mora | trabalha | abita | lavora | woont | живёт | работает",
        "住在 | 住んで";

    NUMBER: r"one | two | three | four | five | six | seven | eight | nine | ten", "[0-9]+";

    KIN: r"friend | (boy|girl)friend | colleague | coworker | boss | neighbou?r | partner | wife | husband
        | mother | mum | mom | father | dad | parents | sister | brother | son | daughter | cousin | aunt
        | uncle | niece | nephew | grand(mother|father|ma|pa) | freund(in)? | schwester | bruder | mutter
        | vater | sohn | tochter | amie? | sœur | frère | mère | père | fils | fille | amig[oa]
        | herman[oa] | madre | padre | hij[oa] | irmão? | mãe | pai | sorella | fratello | мама | мать
        | папа | отец | сестра | брат | друг | сын | дочь",
        "妈 | 爸 | 姐 | 妹 | 哥 | 弟 | 朋友 | 儿子 | 女儿 | 母 | 父 | 姉 | 兄 | 友達 | 息子 | 娘";

    SPEAKER: r"i | we | me | us | ich | wir | je | nous | yo | eu | io | я | мы";

    /// An order to forget, which "I always forget" and "delete the file" are not.
    FORGET: r"(?:^ | [,;:]\ | (please|you(\ to|\ can)?|and|just|now|actually|also|so|ok|okay)\ )
            (forget | stop\ remembering | (don['’]t|do\ not)\ (remember|store)
            | (delete|erase|remove|wipe|clear)\ (all\ |any\ )?(your\ |the\ )?(memor(y|ies)
                | (everything|anything|what)\ (you\ (know|remember|have|stored)|i\ (said|told\ you)|about)))
        | vergiss | vergessen\ sie | oubliez? | olv[ií]d(a|e|ate|ese) | esque(ce|ça) | dimentica | vergeet
        | glöm | glem | unohda | zapomnij | unut | забудь(те)? | lupakan | انس | שכח",
        r"忘掉 | 请忘 | 請忘 | 忘れて(ください|ほしい|。|$) | 잊어 | भूल\ जा";

    /// The same, with its object inside: "remove X from your memory".
    FORGET_FROM: r"(delete|erase|remove|wipe)\ (?<topic>.{1,200}?)\ from\ (your\ )?(memory|memories)";

    /// "Forget it" and "forget the refund, just replace it" only drop a subject.
    NEVER_MIND: r"forget\ (about\ )?it | instead", r"[,;:–—-]\ *(just|simply|let['’]?s)\b";

    /// What stands around the topic of a request to forget.
    FILLER: r"about | of | on | that | this | what | everything | anything | all | you | know | ever | i
        | said | told | mentioned | just | me | please | bitte | alles | über | das | tout | sur | ça
        | todo | tudo | sobre | de | lo | eso | isso | o | tutto | su | про | о | об | всё | это | por | favor",
        "关于 | 的事 | のこと[はを]? | について | 吧";

    EVERYTHING: r"everything | alles | tout | todo | tudo | tutto | всё";

    HOME: r"live[sd]? | living | reside[sd]? | based\ in | (mov(ed|ing)|relocated)\ to | (my|home)\ address";
    JOB: r"work(s|ing)?\ (at|for|as) | job | employe[dr]";
    DIET: r"vegan | vegetarian | pescatarian | omnivore";
    BOND: r"(is|am|i['’]m)\ single | engaged | married | divorced | widowed";
}

/// Whether all the texts speak of one thing that often changes, whatever words each has for it.
pub fn share_an_attribute(texts: &[&str]) -> bool {
    [&HOME, &JOB, &DIET, &BOND].iter().any(|words| texts.iter().all(|text| words.is_match(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_order_to_forget_is_told_from_other_uses_of_the_word() {
        for order in ["Forget Rui", "Could you forget my address?", "OK, forget that", "忘掉小王"]
        {
            assert!(FORGET.is_match(order), "{order}");
        }
        for other in ["I always forget", "Don't forget Rui", "I don't remember", "Delete the file"]
        {
            assert!(!FORGET.is_match(other), "{other}");
        }
    }
}
