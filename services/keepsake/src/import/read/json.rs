//! Reads JSON and JSON Lines. An object's members show what it is: a row, a conversation, or a
//! wrapper around a list of those.

use std::io::BufRead;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Reader;
use super::conversation::Conversation;
use super::fields::{Field, Row, column};
use super::messages;
use super::scanner::{Malformed, Scanner};

const LISTS: [&str; 8] =
    ["results", "memories", "conversations", "facts", "data", "rows", "items", "records"];
const DEEPEST: usize = 8;
const UNUSED_A_ROW: usize = 32;

struct Walk<'r, 'a, Text> {
    reader: &'r mut Reader<'a>,
    scanner: Scanner<Text>,
    /// How many entries of lists have begun. A whole export may be on one line.
    entries: u64,
}

pub fn read(reader: &mut Reader, text: impl BufRead, by_line: bool) -> Result<()> {
    let mut walk = Walk { reader, scanner: Scanner::new(text, by_line), entries: 0 };
    while walk.scanner.next_top()?.is_some() {
        let place = walk.line();
        match walk.value(&place, None, 0) {
            Err(error) if by_line && error.is::<Malformed>() => {
                walk.reader.skip(&place, error)?;
                walk.scanner.skip_line()?;
            }
            Err(error) if !error.to_string().starts_with("line ") => {
                return Err(error).context(walk.line());
            }
            outcome => outcome?,
        }
    }
    Ok(())
}

impl<Text: BufRead> Walk<'_, '_, Text> {
    fn line(&self) -> String {
        format!("line {}", self.scanner.lines.current())
    }

    /// `user` is the one that the wrapper named.
    fn value(&mut self, place: &str, user: Option<&Value>, depth: usize) -> Result<()> {
        ensure!(depth < DEEPEST, "its lists are nested too deeply");
        match self.scanner.next()? {
            b'{' => self.object(place, user, depth),
            b'[' => {
                self.scanner.enter()?;
                while self.scanner.has_entry(b']')? {
                    self.entries += 1;
                    self.value(
                        &format!("{}, entry {}", self.line(), self.entries),
                        user,
                        depth + 1,
                    )?;
                }
                Ok(())
            }
            _ if depth == 0 => Err(Malformed::new("an object or a list is expected").into()),
            _ => {
                self.scanner.skip()?;
                self.reader.skip(place, "it is not an object")
            }
        }
    }

    fn object(&mut self, place: &str, user: Option<&Value>, depth: usize) -> Result<()> {
        let (mut row, mut unused, mut flaw) = (Row::default(), Vec::new(), None);
        let (mut conversation, mut is_wrapper) = (Conversation::default(), false);
        self.scanner.enter()?;
        while let Some(name) = self.scanner.next_name()? {
            match (&*name, self.scanner.next()?) {
                ("mapping", b'{') => {
                    self.scanner.enter()?;
                    conversation.is_export = true;
                    while let Some(id) = self.scanner.next_name()? {
                        self.message(place, &mut conversation, |it| messages::chatgpt(&id, it))?;
                    }
                }
                (list @ ("chat_messages" | "messages"), b'[') => {
                    self.scanner.enter()?;
                    conversation.is_export = list == "chat_messages";
                    let aliases = &self.reader.options.aliases;
                    while self.scanner.has_entry(b']')? {
                        self.message(place, &mut conversation, |it| match list {
                            "messages" => messages::plain(it, aliases),
                            _ => messages::claude(it),
                        })?;
                    }
                }
                ("current_node" | "current_leaf_message_uuid", _) => {
                    conversation.leaf = self.scanner.value()?.unwrap_or_default();
                }
                ("account", b'{') => {
                    conversation.account = self.scanner.value()?.unwrap_or_default()["uuid"].take();
                }
                // OpenMemory keeps what was deleted.
                ("state", b'"') => match self.scanner.value()?.unwrap_or_default() == "deleted" {
                    true => row.fill(Field::Deleted, Some(&true.into())),
                    false => unused.extend((unused.len() < UNUSED_A_ROW).then_some(name)),
                },
                (list, b'[') if LISTS.contains(&list) && row.get(Field::Text).is_none() => {
                    is_wrapper = true;
                    self.value(place, row.get(Field::User).or(user), depth + 1)?;
                }
                _ => match column(&name, &self.reader.options.aliases) {
                    Some(column) => match self.scanner.value()? {
                        Ok(value) => row.put(column, value),
                        Err(cause) => flaw = Some(format!("{}: {cause}", column.field.name())),
                    },
                    None => {
                        self.scanner.skip()?;
                        unused.extend((unused.len() < UNUSED_A_ROW).then_some(name));
                    }
                },
            }
        }

        row.fill(Field::User, user);
        let has_text = row.get(Field::Text).is_some();
        if conversation.is_export || (!conversation.is_empty() && !row.is_named_a_memory()) {
            conversation.finish(self.reader, place, &row)
        } else if is_wrapper && !has_text {
            // Its user may have come after its list, and must not pass for the only one.
            let named = row.text(Field::User).ok().filter(|user| !user.is_empty());
            named.map_or(Ok(()), |user| self.reader.owned(place, &user).map(drop))
        } else if let Some(flaw) = flaw {
            self.reader.skip(place, flaw)
        } else {
            unused.iter().for_each(|name| self.reader.note_unused(name));
            self.reader.row(place, &row)
        }
    }

    fn message(
        &mut self,
        place: &str,
        conversation: &mut Conversation,
        read: impl FnOnce(Value) -> messages::Message,
    ) -> Result<()> {
        let message = self.scanner.value()?.map(read);
        conversation.add(self.reader, place, message)
    }
}
