//! A conversation is a tree, since messages are edited and replies made anew. Only the branch that
//! it ended on is imported. That branch and the conversation's id may come last in the file, so
//! the messages wait in a temporary file, and memory holds only the links between them.

use std::io::{Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::SpooledTempFile;

use super::fields::{Field, Row};
use super::messages::{Content, Message, Parent};
use super::rows::id_of;
use super::{Finding, Reader};
use crate::dates::Dates;

const MOST_MESSAGES: usize = 2_000_000;
const BYTES_IN_MEMORY: usize = 8 << 20;
const NO_PARENT: u64 = 0;

struct Node {
    /// Hashes of ids.
    id: u64,
    parent: u64,
    /// In seconds; that of the message before, where it has none.
    time: u32,
    /// Of its row in the temporary file. A row's start is where the one before it ends.
    end: u64,
}

pub struct Conversation {
    nodes: Vec<Node>,
    rows: SpooledTempFile,
    /// It is from ChatGPT or Claude.
    pub is_export: bool,
    /// The id of its last message.
    pub leaf: Value,
    pub account: Value,
}

impl Default for Conversation {
    fn default() -> Self {
        let (nodes, is_export, leaf, account) = Default::default();
        Self { nodes, rows: SpooledTempFile::new(BYTES_IN_MEMORY), is_export, leaf, account }
    }
}

fn hash(id: &str) -> u64 {
    // Its variant bits are set, so it is above every message's number.
    id_of(&[id]).as_u64_pair().1
}

impl Conversation {
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn add(
        &mut self,
        reader: &mut Reader,
        place: &str,
        message: Result<Message, String>,
    ) -> Result<()> {
        ensure!(
            self.nodes.len() < MOST_MESSAGES,
            "{place}: a conversation may have {MOST_MESSAGES} messages at most"
        );
        let (previous, time, end) =
            self.nodes.last().map_or((NO_PARENT, 0, 0), |last| (last.id, last.time, last.end));
        let number = self.nodes.len() as u32 + 1;
        let mut node = Node { id: number.into(), parent: previous, time, end };
        let place = format!("{place}, message {number}");
        match message {
            Err(cause) => reader.skip(&place, cause)?,
            Ok(Message { id, parent, content }) => {
                node.id = id.as_deref().map_or(node.id, hash);
                node.parent = match parent {
                    Parent::None => NO_PARENT,
                    Parent::Id(id) => hash(&id),
                    Parent::Previous => previous,
                };
                match content {
                    Content::Said(row) => {
                        let said = row.text(Field::Time).and_then(|it| Dates::default().read(&it));
                        node.time = said.map_or(time, |said| said.timestamp() as u32);
                        let row = serde_json::to_vec(&row)?;
                        self.rows.write_all(&row).context("cannot write a temporary file")?;
                        node.end += row.len() as u64;
                    }
                    Content::Omitted(what) => reader.found(&place, Finding::Omitted(what))?,
                    Content::Nothing => {}
                }
            }
        }
        self.nodes.push(node);
        Ok(())
    }

    /// Passes on the turns. `about` has the conversation's own members.
    pub fn finish(mut self, reader: &mut Reader, place: &str, about: &Row) -> Result<()> {
        if self.is_export {
            ensure!(reader.options.user.is_some(), "{place}: a chat export needs --user ID");
        }
        let user = about.get(Field::User).or(self.account.is_string().then_some(&self.account));
        let (user, branch) = (user.cloned(), self.branch());
        let mut session = about.get(Field::Session).or(about.get(Field::Id)).cloned();
        let mut time = about.get(Field::Time).or(about.get(Field::Date)).cloned();
        let name = self.name_by_opening(&branch)?;
        let mut is_taken = vec![false; self.nodes.len()];
        for at in branch.into_iter().map(|at| at as usize) {
            is_taken[at] = true;
            let Some(mut row) = self.row(at)? else { continue };
            let session = session.get_or_insert_with(|| name.clone().into());
            row.fill(Field::Session, Some(session));
            row.fill(Field::User, user.as_ref());
            if row.get(Field::Date).is_none() {
                row.fill(Field::Time, time.as_ref());
            }
            time = row.get(Field::Time).cloned();
            reader.row(&format!("{place}, message {}", at + 1), &row)?;
        }
        for at in (0..self.nodes.len()).filter(|&at| !is_taken[at] && !self.span(at).is_empty()) {
            let replaced = Finding::Omitted("messages that were edited or made anew");
            reader.found(&format!("{place}, message {}", at + 1), replaced)?;
        }
        Ok(())
    }

    /// The places of the nodes from the root to the leaf. If the tree is broken, all of them by
    /// time, since a message too many does less harm than a lost one.
    fn branch(&self) -> Vec<u32> {
        let node = |at: u32| &self.nodes[at as usize];
        let mut all = Vec::from_iter(0..self.nodes.len() as u32);
        all.sort_unstable_by_key(|&at| node(at).id);
        let find = |id| all.binary_search_by_key(&id, |&at| node(at).id).ok().map(|it| all[it]);
        let by_time = |&at: &u32| (node(at).time, at);
        let latest = || match self.is_export {
            true => all.iter().copied().max_by_key(by_time),
            false => all.iter().copied().max(),
        };
        let mut next = self.leaf.as_str().and_then(|id| find(hash(id))).or_else(latest);
        let mut branch = Vec::new();
        while let Some(at) = next.filter(|_| branch.len() < all.len()) {
            branch.push(at);
            if node(at).parent == NO_PARENT {
                branch.reverse();
                return branch;
            }
            next = find(node(at).parent);
        }
        all.sort_unstable_by_key(by_time);
        all
    }

    /// For a conversation without an id: a name that stays the same as it grows.
    fn name_by_opening(&mut self, branch: &[u32]) -> Result<String> {
        let mut opening = String::new();
        for &at in branch.iter().take(3) {
            let row = self.row(at as usize)?.unwrap_or_default();
            opening.extend(row.get(Field::Text).map(ToString::to_string));
        }
        Ok(format!("imported-{}", id_of(&[&opening])))
    }

    fn span(&self, at: usize) -> std::ops::Range<u64> {
        at.checked_sub(1).map_or(0, |before| self.nodes[before].end)..self.nodes[at].end
    }

    fn row(&mut self, at: usize) -> Result<Option<Row>> {
        let span = self.span(at);
        if span.is_empty() {
            return Ok(None);
        }
        let mut row = vec![0; (span.end - span.start) as usize];
        self.rows.seek(SeekFrom::Start(span.start))?;
        self.rows.read_exact(&mut row)?;
        Ok(Some(serde_json::from_slice(&row)?))
    }
}
