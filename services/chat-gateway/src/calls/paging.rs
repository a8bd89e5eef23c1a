//! Page tokens: a position, sealed with a hash of the request that it belongs to.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use keepsake_contract::Reason;
use prost_reflect::ReflectMessage;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::error::Result;

const DEFAULT_SIZE: u32 = 100;
const SEAL_BYTES: usize = 12;

pub struct Page<Position> {
    /// Of the previous page's last row.
    pub after: Option<Position>,
    size: u32,
    request: Sha256,
}

impl<Position: Serialize + DeserializeOwned> Page<Position> {
    /// Reads `page_size` and `page_token`. Every other field must be as on the first page.
    pub fn of<Request: ReflectMessage + Default>(request: &Request) -> Result<Self> {
        let mut fields = request.transcode_to_dynamic();
        let size = fields.take_field_by_name("page_size").and_then(|size| size.as_u32());
        let token = fields.take_field_by_name("page_token");
        // The typed message writes its maps in order.
        let rest: Request = fields.transcode_to().expect("it was made from this type");
        let mut page = Self {
            after: None,
            size: size.unwrap_or(DEFAULT_SIZE),
            request: Sha256::new_with_prefix(request.descriptor().name())
                .chain_update(rest.encode_to_vec()),
        };
        if let Some(token) = token.as_ref().and_then(|token| token.as_str()) {
            let foreign =
                || Reason::FieldInvalid.in_field("pageToken", "is not from this same request");
            page.after = Some(page.open(token).ok_or_else(foreign)?);
        }
        Ok(page)
    }

    /// How many rows to read: one more tells whether another page follows.
    pub fn limit(&self) -> u32 {
        self.size + 1
    }

    /// Ends the page after so many rows, if it would be longer.
    pub fn at_most(self, rows: usize) -> Self {
        Self { size: self.size.min(rows as u32), ..self }
    }

    /// The page's rows as messages, and the token of the next page.
    pub fn close<Row, Out>(
        &self,
        mut rows: Vec<Row>,
        position: impl Fn(&Row) -> Position,
        message: impl Fn(Row) -> Out,
    ) -> (Vec<Out>, String) {
        let more = rows.len() > self.size as usize;
        rows.truncate(self.size as usize);
        let token = rows.last().filter(|_| more).map(|last| {
            let position = serde_json::to_vec(&position(last)).expect("positions are plain values");
            URL_SAFE_NO_PAD.encode([self.seal(&position), position].concat())
        });
        (rows.into_iter().map(message).collect(), token.unwrap_or_default())
    }

    fn open(&self, token: &str) -> Option<Position> {
        let bytes = URL_SAFE_NO_PAD.decode(token).ok()?;
        let (seal, position) = bytes.split_at_checked(SEAL_BYTES)?;
        serde_json::from_slice(position).ok().filter(|_| seal == self.seal(position))
    }

    fn seal(&self, position: &[u8]) -> Vec<u8> {
        self.request.clone().chain_update(position).finalize()[..SEAL_BYTES].to_vec()
    }
}

#[cfg(test)]
mod tests {
    use keepsake_contract::v1::ListUsersRequest;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn page(prefix: &str, token: &str) -> Result<Page<String>> {
        Page::of(&ListUsersRequest {
            prefix: prefix.into(),
            page_size: 1,
            page_token: token.into(),
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn a_token_opens_only_whole_and_for_its_own_request(last in ".{0,30}", cut in 1..12usize) {
            let rows = vec![last.clone(), "more".into()];
            let (_, token) = page("a", "").unwrap().close(rows, String::clone, |row| row);
            prop_assert_eq!(page("a", &token).unwrap().after, Some(last));
            prop_assert!(page("b", &token).is_err());
            prop_assert!(page("a", &token[cut..]).is_err());
        }
    }

    fn token_after(last: &str) -> String {
        page("a", "").unwrap().close(vec![last, "more"], |row| row.to_string(), |row| row).1
    }

    #[test]
    fn fuzz_page_tokens() {
        keepsake_fuzz::text(&[&token_after("ada"), &token_after("豆\"")], |text| {
            // Only what was given out opens.
            if let Ok(Page { after: Some(last), .. }) = page("a", text) {
                assert_eq!(token_after(&last), text);
            }
            assert_eq!(page("a", &token_after(text)).unwrap().after.unwrap(), text);
        });
    }
}
