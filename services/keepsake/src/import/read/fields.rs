//! The fields of a row, and the names that files give them.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
pub enum Field {
    Text,
    User,
    Id,
    Time,
    Date,
    Updated,
    Expires,
    Session,
    Role,
    Speaker,
    Key,
    Type,
    Importance,
    Category,
    Standing,
    Pinned,
    Agent,
    Private,
    Tags,
    Metadata,
    Run,
    App,
    Actor,
    Deleted,
}

/// Of two names for a field, the earlier is used.
const NAMES: [(Field, &[&str]); 24] = [
    (Field::Text, &["memory", "fact", "text", "content", "message", "body", "note", "data"]),
    (Field::User, &["userid", "user", "username", "customerid", "customer"]),
    (Field::Id, &["id", "uuid", "memoryid", "messageid", "externalid"]),
    (
        Field::Time,
        &["createdat", "createtime", "saidat", "sentat", "timestamp", "datetime", "time"],
    ),
    (Field::Date, &["date", "created", "createdon", "datecreated", "day"]),
    (Field::Updated, &["updatedat", "updated", "modifiedat", "modified", "lastmodified"]),
    (Field::Expires, &["expiresat", "expirationdate", "expires", "expiry"]),
    (Field::Session, &["sessionid", "session", "conversationid", "threadid", "chatid"]),
    (Field::Role, &["role"]),
    (Field::Speaker, &["speaker", "sender", "from"]),
    (Field::Key, &["key"]),
    (Field::Type, &["memorytype", "type"]),
    (Field::Importance, &["importance"]),
    (Field::Category, &["category", "categories"]),
    (Field::Standing, &["standing"]),
    (Field::Pinned, &["pinned"]),
    (Field::Agent, &["agentid", "agent"]),
    (Field::Private, &["private"]),
    (Field::Tags, &["tags", "tag", "labels"]),
    (Field::Metadata, &["metadata"]),
    (Field::Run, &["runid"]),
    (Field::App, &["appid"]),
    (Field::Actor, &["actorid"]),
    (Field::Deleted, &["deleted", "isdeleted", "deletedat"]),
];

const NO_VALUE: [&str; 5] = ["NULL", "null", "None", "NaT", "\\N"];

/// What a name stands for.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Column {
    pub field: Field,
    /// The lowest is used.
    pub rank: usize,
    /// The name says that the row is a memory, whoever said it.
    is_memory: bool,
}

/// A `--column` option.
#[derive(Clone)]
pub struct Alias {
    pub field: Field,
    name: String,
}

pub fn alias(option: &str) -> Result<Alias> {
    let (field, name) = option.split_once('=').unwrap_or_default();
    match Field::from_str(field, true) {
        Ok(field) => Ok(Alias { field, name: plain(name) }),
        Err(_) => {
            let fields = NAMES.map(|(field, _)| field.name()).join(", ");
            bail!("it must be FIELD=NAME, and FIELD one of: {fields}")
        }
    }
}

/// Case, spaces and punctuation mean nothing in a name.
fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn column(name: &str, aliases: &[Alias]) -> Option<Column> {
    let name = plain(name);
    let is_memory = ["memory", "fact", "data"].contains(&&*name);
    let chosen = aliases.iter().find(|alias| alias.name == name).map(|alias| (alias.field, 0));
    let usual = || {
        let mut open = NAMES.iter().filter(|(field, _)| aliases.iter().all(|a| a.field != *field));
        open.find_map(|(field, names)| Some((*field, names.iter().position(|&it| it == name)?)))
    };
    chosen.or_else(usual).map(|(field, rank)| Column { field, rank, is_memory })
}

impl Field {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// One turn or memory as a file has it. Blank values are absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Row(BTreeMap<Field, (Column, Value)>);

impl Row {
    pub fn put(&mut self, column: Column, value: Value) {
        // A database's or a data frame's dump has a word where a value is missing.
        let is_none = |text| column.field != Field::Text && NO_VALUE.contains(&text);
        let is_blank = value.is_null()
            || value.as_str().map(str::trim).is_some_and(|text| text.is_empty() || is_none(text));
        if !is_blank && self.0.get(&column.field).is_none_or(|(it, _)| it.rank > column.rank) {
            self.0.insert(column.field, (column, value));
        }
    }

    /// Sets a field that has no value yet.
    pub fn fill(&mut self, field: Field, value: Option<&Value>) {
        let column = Column { field, rank: usize::MAX, is_memory: false };
        self.put(column, value.cloned().unwrap_or_default());
    }

    pub fn get(&self, field: Field) -> Option<&Value> {
        self.0.get(&field).map(|(_, value)| value)
    }

    pub fn is_named_a_memory(&self) -> bool {
        self.0.get(&Field::Text).is_some_and(|(column, _)| column.is_memory)
    }

    /// Empty if absent. Numbers count as text, since ids are often numbers.
    pub fn text(&self, field: Field) -> Result<String> {
        self.get(field).map_or(Ok(String::new()), |value| scalar(field, value))
    }

    pub fn flag(&self, field: Field) -> Result<bool> {
        match &*self.text(field)?.to_lowercase() {
            "true" | "t" | "yes" | "y" | "x" | "1" | "1.0" => Ok(true),
            "" | "false" | "f" | "no" | "n" | "0" | "0.0" => Ok(false),
            _ => bail!("{} must be true or false", field.name()),
        }
    }

    /// A list, also as JSON or Python writes it into a cell, or divided by `,`, `;` or `|`.
    pub fn list(&self, field: Field) -> Result<Vec<String>> {
        let mut entries = match self.get(field) {
            Some(Value::Array(list)) => list.iter().map(|it| scalar(field, it)).collect(),
            _ => self.text(field).map(|cell| {
                let entries = cell.trim_matches(['[', ']', '{', '}']).split([',', ';', '|']);
                Vec::from_iter(entries.map(|it| it.trim().trim_matches(['"', '\'']).to_owned()))
            }),
        }?;
        entries.retain(|entry| !entry.is_empty());
        Ok(entries)
    }

    /// Values that are not text are kept as their JSON.
    pub fn metadata(&self) -> Result<BTreeMap<String, String>> {
        let members = match self.get(Field::Metadata).cloned() {
            Some(Value::String(cell)) => serde_json::from_str::<Option<_>>(&cell),
            value => serde_json::from_value(value.unwrap_or_default()),
        };
        let members: Option<BTreeMap<String, Value>> =
            members.map_err(|_| anyhow!("metadata must be a JSON object"))?;
        let members = members.into_iter().flatten().filter(|(_, value)| !value.is_null());
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Ok(members.map(|(name, value)| (name, text(value))).collect())
    }
}

fn scalar(field: Field, value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.trim().to_owned()),
        // A column of ids with a gap in it comes out of pandas as 7.0.
        Value::Number(number) => Ok(number.to_string().trim_end_matches(".0").to_owned()),
        Value::Bool(flag) => Ok(flag.to_string()),
        _ => bail!("{} must be text, not a list or an object", field.name()),
    }
}
