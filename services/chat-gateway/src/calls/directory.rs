//! Lists of users, sessions and turns.

use keepsake_contract::v1;
use keepsake_store::directory::User;

use super::paging::Page;
use super::wire;
use crate::App;
use crate::api::Caller;
use crate::error::Result;

impl App {
    pub(crate) async fn list_users(
        &self,
        caller: &Caller,
        request: v1::ListUsersRequest,
    ) -> Result<v1::ListUsersResponse> {
        let page = Page::<String>::of(&request)?;
        let after = page.after.as_deref().unwrap_or_default();
        let users =
            self.store.list_users(caller.project(), &request.prefix, after, page.limit()).await?;
        let (users, next_page_token) = page.close(users, |user| user.user_id.clone(), message);
        Ok(v1::ListUsersResponse { users, next_page_token })
    }

    pub(crate) async fn search_users(
        &self,
        caller: &Caller,
        request: v1::SearchUsersRequest,
    ) -> Result<v1::SearchUsersResponse> {
        let page = Page::of(&request)?;
        let users = self.store.search_users(
            caller.project(),
            &request.text,
            page.after.clone(),
            page.limit(),
        );
        let position = |user: &User| (user.last_active_at, user.user_id.clone());
        let (users, next_page_token) = page.close(users.await?, position, message);
        Ok(v1::SearchUsersResponse { users, next_page_token })
    }

    pub(crate) async fn get_user(
        &self,
        caller: &Caller,
        request: v1::GetUserRequest,
    ) -> Result<v1::GetUserResponse> {
        let mut read = self.store.read(&caller.owner(&request.user_id)).await?;
        let (user, holdings) = (read.user().await?, read.holdings().await?);
        Ok(v1::GetUserResponse {
            user: user.map(message),
            sessions: holdings.sessions as u32,
            documents: holdings.documents as u32,
            conflicts: holdings.conflicts as u32,
            categories: holdings.categories,
            agent_ids: holdings.agents,
            state_agent_ids: holdings.state_agents,
        })
    }

    pub(crate) async fn list_sessions(
        &self,
        caller: &Caller,
        request: v1::ListSessionsRequest,
    ) -> Result<v1::ListSessionsResponse> {
        let page = Page::of(&request)?;
        let mut read = self.store.read(&caller.owner(&request.user_id)).await?;
        let sessions = read.list_sessions(page.after.clone(), page.limit()).await?;
        let (sessions, next_page_token) = page.close(
            sessions,
            |s| (s.version, s.session_id.clone()),
            |session| v1::Session {
                id: session.session_id,
                turns: session.turns as u32,
                started_at: wire::time(session.started_at),
                last_turn_at: wire::time(session.last_turn_at),
            },
        );
        Ok(v1::ListSessionsResponse { sessions, next_page_token })
    }

    pub(crate) async fn list_turns(
        &self,
        caller: &Caller,
        request: v1::ListTurnsRequest,
    ) -> Result<v1::ListTurnsResponse> {
        let page = Page::of(&request)?;
        let mut read = self.store.read_page(&caller.owner(&request.user_id)).await?;
        let turns =
            read.turns_after(&request.session_id, page.after.unwrap_or(0), page.limit()).await?;
        let (turns, next_page_token) = page.close(turns, |turn| turn.seq, wire::item);
        Ok(v1::ListTurnsResponse { turns, next_page_token })
    }
}

fn message(user: User) -> v1::User {
    v1::User {
        id: user.user_id,
        time_zone: user.time_zone.unwrap_or_default(),
        turns: user.turns as u32,
        memories: user.memories as u32,
        last_active_at: wire::time(user.last_active_at),
    }
}
