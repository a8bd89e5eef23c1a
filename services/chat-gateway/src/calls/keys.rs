//! Managing a project's API keys, and telling one what it may do.

use std::time::Duration;

use keepsake_contract::{Reason, v1};
use keepsake_store::keys::{Key, NewKey};

use super::paging::Page;
use super::wire;
use crate::App;
use crate::api::Caller;
use crate::error::Result;

impl App {
    pub(crate) async fn get_caller(&self, caller: &Caller) -> Result<v1::GetCallerResponse> {
        Ok(v1::GetCallerResponse {
            key: Some(message(Key::clone(&caller.key))),
            project: self.store.project(caller.project()).await?.name,
            has_chat_model: self.model.is_some(),
            has_extraction_model: self.store.is_extracting().await?,
        })
    }

    pub(crate) async fn create_key(
        &self,
        caller: &Caller,
        request: v1::CreateKeyRequest,
    ) -> Result<v1::CreateKeyResponse> {
        let access = if request.access.is_empty() { "write" } else { &request.access };
        let user = wire::some(&request.bound_user_id);
        if access == "admin" && user.is_some() {
            return Err(Reason::FieldInvalid
                .in_field("boundUserId", "cannot be set on an admin key")
                .into());
        }
        let new = NewKey { name: &request.name, access, bound_user_id: user.as_deref() };
        let (key, secret) = self.store.create_key(caller.project(), new).await?;
        Ok(v1::CreateKeyResponse { key: Some(message(key)), secret })
    }

    pub(crate) async fn list_keys(
        &self,
        caller: &Caller,
        request: v1::ListKeysRequest,
    ) -> Result<v1::ListKeysResponse> {
        let page = Page::of(&request)?;
        let keys = self.store.list_keys(caller.project(), page.after, page.limit()).await?;
        let (keys, next_page_token) = page.close(keys, |key| key.id, message);
        Ok(v1::ListKeysResponse { keys, next_page_token })
    }

    pub(crate) async fn rotate_key(
        &self,
        caller: &Caller,
        request: v1::RotateKeyRequest,
    ) -> Result<v1::RotateKeyResponse> {
        let overlap = Duration::from_secs(request.overlap_seconds.into());
        let (key, secret) =
            self.store.rotate_key(caller.project(), wire::id(&request.key_id), overlap).await?;
        Ok(v1::RotateKeyResponse { key: Some(message(key)), secret })
    }

    pub(crate) async fn revoke_key(
        &self,
        caller: &Caller,
        request: v1::RevokeKeyRequest,
    ) -> Result<v1::RevokeKeyResponse> {
        let key = self.store.revoke_key(caller.project(), wire::id(&request.key_id)).await?;
        Ok(v1::RevokeKeyResponse { key: Some(message(key)) })
    }
}

fn message(key: Key) -> v1::Key {
    v1::Key {
        id: key.id.to_string(),
        name: key.name,
        access: key.access,
        bound_user_id: key.bound_user_id.unwrap_or_default(),
        created_at: wire::time(key.created_at),
        revoked_at: wire::time(key.revoked_at),
    }
}
