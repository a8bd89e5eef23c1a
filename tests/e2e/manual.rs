//! Holds the manual to the code.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use clap::Args;
use keepsake_contract::Reason;
use strum::IntoEnumIterator;

fn path(page: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "..", "docs", page].iter().collect()
}

fn read(page: &str) -> String {
    fs::read_to_string(path(page)).expect("the page exists")
}

fn options<Settings: Args>() -> Vec<clap::Arg> {
    Settings::augment_args(clap::Command::new("service")).get_arguments().cloned().collect()
}

fn variable(option: &clap::Arg) -> String {
    format!("`{}`", option.get_env().expect("every option has a variable").display())
}

fn table<Settings: Args>() -> String {
    let mut table = "| Variable | Default | Meaning |\n|---|---|---|\n".to_owned();
    for option in options::<Settings>() {
        let default =
            option.get_default_values().first().map(|value| format!("`{}`", value.display()));
        let help = option.get_help().expect("every option is explained");
        writeln!(table, "| {} | {} | {help} |", variable(&option), default.unwrap_or_default())
            .expect("it is a string");
    }
    table
}

#[test]
fn the_configuration_page_has_every_setting_as_the_code_has_it() {
    let page = read("configuration.md");
    let tables = [
        table::<keepsake_store::Settings>(),
        table::<chat_gateway::Settings>(),
        table::<memory_writer::Settings>(),
    ];
    let stale: Vec<_> =
        tables.into_iter().filter(|table| !page.contains(&format!("\n{table}\n"))).collect();
    assert!(stale.is_empty(), "docs/configuration.md needs these tables:\n\n{}", stale.join("\n"));

    let models = read("models.md");
    for option in options::<keepsake_models::Settings>() {
        assert!(models.contains(&variable(&option)), "docs/models.md lacks {}", variable(&option));
    }
}

#[test]
fn the_api_page_names_every_call_and_every_reason() {
    let page = read("api.md");
    let calls = keepsake_contract::gateway_service()
        .methods()
        .map(|method| method.name().to_owned())
        .collect::<Vec<_>>();
    let names =
        calls.into_iter().chain(Reason::iter().map(|reason| <&str>::from(reason).to_owned()));
    let missing: Vec<_> = names.filter(|name| !page.contains(&format!("`{name}`"))).collect();
    assert_eq!(missing, [""; 0]);
}
