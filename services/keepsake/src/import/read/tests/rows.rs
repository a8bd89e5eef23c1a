use keepsake_contract::v1::record::Body;
use proptest::prelude::*;
use serde_json::json;

use super::{read, seeded};

const CSV: &str = "user_id,text,created_at\nada,\"Lives in Liège, Belgium\",2025-03-04T10:20:00Z\nbo,Keeps hens,2025-11-23T08:00:00Z\n";
const JSON_LINES: &str = r#"{"user_id":"ada","text":"Lives in Liège, Belgium","created_at":"2025-03-04T10:20:00Z"}
{"user_id":"bo","text":"Keeps hens","created_at":"2025-11-23T08:00:00Z"}
"#;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

#[test]
fn files_as_people_save_them_give_the_same_records() {
    let clean = read("a.csv", CSV, &[]).unwrap();
    assert_eq!(clean.lines()[0], "ada, memory, 2025-03-04 10:20, Lives in Liège, Belgium");
    let with = |separator| CSV.replace(',', separator).replace(&format!("e{separator} B"), "e, B");
    let list = JSON_LINES.replace('\n', ",\n");
    let mut files = vec![
        ("a.csv", with(";").into_bytes()),
        ("a.csv", with(", ").into()),
        ("a.CSV", format!("sep=;\n{}", with(";")).into()),
        ("a.txt", utf16(&format!("\u{feff}{}", with("\t")))),
        ("-", with("|").into()),
        ("a.csv", CSV.replace('\n', ",\n").into()),
        ("a.csv", format!("Notes\nExported,today\n\n{CSV},,\n").into()),
        ("a.csv", CSV.replace("user_id,text,created_at", "User ID , Content,Timestamp").into()),
        ("a.csv", CSV.replace("è", "e\u{300}").into()),
        ("a.csv", CSV.replace("\nbo", "\nuser_id,text,created_at\nbo").into()),
        ("a.csv", format!("```csv\n{CSV}```\n").into()),
        ("a.csv", CSV.replace("Keeps ", "Keeps\u{a0}").into()),
        ("a.csv", CSV.replace("Z\n", "Z,NULL\n").replace("_at", "_at,deleted_at").into()),
        ("a.jsonl", list.clone().into()),
        ("a.jsonl", format!("[\n{list}]").into()),
        ("-", format!("```json\n// Facts\n{JSON_LINES}```\n").into()),
        ("a.json", format!("{{\"count\":2,\"results\":[\n{list}],\n}}").into()),
        ("a.jsonl", JSON_LINES.replace('{', "{\n").replace('}', ",\n}").into()),
        ("a.jsonl", JSON_LINES.replace("user_id", "userId").into()),
    ];
    for (name, text) in [("a.csv", CSV), ("a.jsonl", JSON_LINES), ("-", JSON_LINES)] {
        files.extend(["\r\n", "\r", "\n \n\n"].map(|end| (name, text.replace('\n', end).into())));
        files.push((name, format!("\u{feff}{}", text.trim()).into()));
        files.push((name, utf16(&format!("\u{feff}{text}"))));
    }
    for (name, file) in files {
        let (found, shown) = (read(name, &file, &[]), String::from_utf8_lossy(&file));
        let found = found.unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!((&found.records, found.skipped), (&clean.records, vec![]), "{shown}");
    }
}

#[test]
fn what_cannot_be_told_names_its_flag_and_the_flag_settles_it() {
    let clean = read("a.csv", CSV, &[]).unwrap().records;
    for (name, file, flag, value) in [
        ("a.csv", latin1(CSV), "--encoding", "windows-1252"),
        ("a.jsonl", latin1(JSON_LINES), "--encoding", "latin1"),
        ("a.csv", utf16(CSV), "--encoding", "utf-16le"),
        ("a.csv", CSV.replace("text", "Remark").into(), "--column", "text=remark"),
        ("a.csv", CSV.replace("user_id", "Who").into(), "--column", "user=Who"),
    ] {
        assert!(read(name, &file, &[]).unwrap_err().contains(flag), "{flag} {value}");
        assert_eq!(read(name, &file, &[flag, value]).unwrap().records, clean);
    }
    assert!(read("a.csv", CSV, &["--user", "cy"]).unwrap_err().starts_with("line 3: --user needs"));
    let export = "// Edited\n{\"header\":{\"format\":\"keepsake\",\"version\":1}}";
    assert!(read("a.jsonl", export, &[]).unwrap_err().contains("an export starts with"));
    assert!(read("a.csv", " \n", &[]).unwrap_err().contains("empty"));
}

#[test]
fn a_bad_row_is_named_and_the_others_are_read() {
    let file = "text,date,importance\r\n\"Two\r\nlines\",,\r\nOne, two,,0.5\r\nShort\r\n,2025-01-01,\r\n\
        A,soon,\r\nB,,NaN\r\nC,,7\r\n\"Hi\" she said,,\"0,5\"\r\n";
    let found = read("a.csv", file, &["--user", "ada"]).unwrap();
    assert_eq!(found.texts(), ["Two\nlines", "\"Hi\" she said"]);
    let causes = ["4 cells", "1 cells", "no text", "\"soon\" is not", "importance", "importance"];
    assert_eq!(found.skipped.len(), causes.len());
    for ((skipped, cause), line) in found.skipped.iter().zip(causes).zip(4..) {
        assert!(
            skipped.starts_with(&format!("line {line}: ")) && skipped.contains(cause),
            "{skipped}"
        );
    }
    for open in ["text\nOne\n\"Two\nThree\n", "text\nOne\n\"Two\n\"Three\"\n"] {
        assert!(
            read("a.csv", open, &["--user", "ada"]).unwrap_err().starts_with("line 3: a quote")
        );
    }

    let file = "{\"text\":\"One\"}\n{\"text\":\"Cut\nrubbish\n{\"text\":{}}\n{\"text\":\"Half \\ud83d\",\"metadata\":{\"n\":NaN,}}";
    let found = read("a.jsonl", file, &["--user", "ada"]).unwrap();
    assert_eq!(found.texts(), ["One", "Half \u{fffd}"]);
    assert_eq!(
        Vec::from_iter(found.skipped.iter().map(|it| &it[..6])),
        ["line 2", "line 3", "line 4"]
    );
}

#[test]
fn a_role_makes_a_turn_and_a_repeated_turn_is_its_own() {
    let file = "sender,message,date,time\nBot,Ready?,2025-03-14,9:05\nAda,yes,,\nAda,yes,,\nsystem,Be brief,,";
    let found = read("a.csv", file, &["--user", "ada"]).unwrap();
    assert_eq!(
        found.lines()[..2],
        ["ada, assistant, 2025-03-14 09:05, Ready?", "ada, user, 1970-01-01 00:00, yes"]
    );
    assert_ne!(found.records[1].source_id, found.records[2].source_id);
    assert_eq!(found.omitted, ["system messages"]);
    let one_column = read("a.csv", "Fact\nLikes tea, not coffee\nNote\n", &["--user", "ada"]);
    assert_eq!(one_column.unwrap().texts(), ["Likes tea, not coffee", "Note"]);
}

#[test]
fn a_mem0_row_keeps_its_labels_and_dates() {
    let dump = json!({"results": [
        {"id": "5f0c1d52-7e1b-4d0e-9a53-0d6f3c1b2a44", "memory": "Rows on Sundays", "hash": "ab", "role": "user",
         "user_id": "ada", "agent_id": "coach", "run_id": "r1", "categories": ["sports", "hobbies"],
         "metadata": {"level": 3, "gone": null}, "expiration_date": "2030-01-01",
         "created_at": "2025-03-04T02:20:00.5-08:00", "updated_at": "2025-06-01T00:00:00Z"},
        {"memory": "Answers briefly", "agent_id": "coach"},
        {"content": "Sold the boat", "user_id": "ada", "state": "deleted"},
    ], "relations": []});
    let found = read("a.json", dump.to_string(), &[]).unwrap();
    assert_eq!(found.lines(), ["ada, memory, 2025-03-04 10:20, Rows on Sundays"]);
    let Some(Body::Memory(memory)) = &found.records[0].body else { panic!("a memory") };
    assert_eq!(
        [&memory.category, &memory.tags[0], &memory.agent_id],
        ["sports", "hobbies", "coach"]
    );
    assert_eq!(Vec::from_iter(memory.metadata.keys()), ["level", "run_id", "source_id"]);
    assert_eq!(memory.affirmed_at.unwrap().seconds, 1_748_736_000);
    assert!(memory.expires_at.is_some());
    assert!(found.skipped[0].starts_with("line 1, entry 2: it names no user"), "{found:?}");
    assert_eq!(found.omitted, ["rows marked as deleted"]);

    let reply = r#"{"memory": "Noted", "user_id": "ada", "role": "assistant"}"#;
    let Some(Body::Memory(reply)) = read("a.json", reply, &[]).unwrap().records.remove(0).body
    else {
        panic!("a memory")
    };
    assert_eq!([&memory.origin, &reply.origin], ["user", "assistant"]);
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn any_text_survives_csv_and_json(
        texts in prop::collection::vec("a[ ,;|\t\n\"\\\\{}\\[\\]/'é猫a]{0,12}z", 1..5),
        separator in prop::sample::select(&b",;\t|"[..]),
        end in prop::sample::select(&[csv::Terminator::CRLF, csv::Terminator::Any(b'\n')][..]),
    ) {
        let mut table = csv::WriterBuilder::new().delimiter(separator).terminator(end).from_writer(vec![]);
        table.write_record(["text", "user"]).unwrap();
        texts.iter().for_each(|text| table.write_record([text, "ada"]).unwrap());
        let rows = Vec::from_iter(texts.iter().map(|text| json!({"x": [{"y": text}], "text": text, "user": "ada"})));
        let lines = String::from_iter(rows.iter().map(|row| format!("{row}\n")));
        let list = format!("{:#}", json!({"results": rows}));
        for (name, file) in [("a.csv", table.into_inner().unwrap()), ("-", lines.into()), ("-", list.into())] {
            prop_assert_eq!(&read(name, file, &[]).unwrap().texts(), &texts);
        }
    }

    #[test]
    fn a_list_that_is_cut_short_is_refused(cut: prop::sample::Index) {
        let file = format!("[{}]", JSON_LINES.trim().replace('\n', ",\n"));
        prop_assert!(read("a.json", &file.as_bytes()[..cut.index(file.len())], &[]).is_err());
    }
}
