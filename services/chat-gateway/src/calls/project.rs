//! A project's settings and token use.

use keepsake_contract::v1;
use keepsake_store::projects::ProjectSettings;

use super::wire;
use crate::App;
use crate::api::Caller;
use crate::error::Result;

impl App {
    pub(crate) async fn get_project(
        &self,
        caller: &Caller,
        _: v1::GetProjectRequest,
    ) -> Result<v1::GetProjectResponse> {
        let project = self.store.project(caller.project()).await?;
        let ProjectSettings {
            extraction_instructions,
            categories,
            daily_token_cap,
            turn_retention_days,
        } = project.settings;
        let settings = v1::ProjectSettings {
            extraction_instructions,
            categories,
            daily_token_cap,
            turn_retention_days,
        };
        Ok(v1::GetProjectResponse { name: project.name, settings: Some(settings) })
    }

    pub(crate) async fn update_project(
        &self,
        caller: &Caller,
        request: v1::UpdateProjectRequest,
    ) -> Result<v1::UpdateProjectResponse> {
        let v1::ProjectSettings {
            extraction_instructions,
            categories,
            daily_token_cap,
            turn_retention_days,
        } = request.settings.clone().unwrap_or_default();
        let settings = ProjectSettings {
            extraction_instructions,
            categories,
            daily_token_cap,
            turn_retention_days,
        };
        self.store.update_project(caller.project(), &settings).await?;
        Ok(v1::UpdateProjectResponse { settings: request.settings })
    }

    pub(crate) async fn get_usage(
        &self,
        caller: &Caller,
        request: v1::GetUsageRequest,
    ) -> Result<v1::GetUsageResponse> {
        let days =
            self.store.token_usage(caller.project(), wire::or_default(request.days, 30)).await?;
        let usage = days.into_iter().map(|day| v1::Usage {
            day: day.day.to_string(),
            purpose: day.purpose,
            calls: day.calls.cast_unsigned(),
            input_tokens: day.input_tokens.cast_unsigned(),
            output_tokens: day.output_tokens.cast_unsigned(),
        });
        Ok(v1::GetUsageResponse { usage: usage.collect() })
    }
}
