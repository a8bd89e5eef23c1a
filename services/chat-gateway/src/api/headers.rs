//! The headers by which a caller says whom a request is for, where its body has no place for that.

use keepsake_contract::Reason;

use crate::error::Result;

pub const USER: &str = "x-keepsake-user";
pub const SESSION: &str = "x-keepsake-session";
pub const AGENT: &str = "x-keepsake-agent";

/// An empty header is an absent one. Two are refused, since a proxy's may follow a client's.
pub fn text(headers: &http::HeaderMap, name: &str) -> Result<Option<String>> {
    let mut values = headers.get_all(name).iter();
    let text = values.next().map(|value| str::from_utf8(value.as_bytes())).transpose();
    let text = text.ok().filter(|_| values.next().is_none());
    let text =
        text.ok_or_else(|| Reason::FieldInvalid.in_field(name, "must be sent once, in UTF-8"))?;
    Ok(text.filter(|text| !text.is_empty()).map(Into::into))
}
