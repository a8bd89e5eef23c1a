//! Implements `Call` and `List` for the contract's requests, so that a new call needs no code here.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use heck::AsSnakeCase;

/// Writes that have no request id, and whose repeat changes nothing.
const IDEMPOTENT: [&str; 1] = ["Import"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../proto");
    let mut compiler = protox::Compiler::new(["../../proto"])?;
    let pool = compiler.open_file("keepsake/v1/gateway.proto")?.descriptor_pool();
    let service = pool.get_service_by_name("keepsake.v1.ChatGateway").ok_or("no gateway")?;
    let access = pool.get_extension_by_name("keepsake.v1.access").ok_or("no access option")?;
    let read = access.kind().as_enum().and_then(|kind| kind.get_value_by_name("ACCESS_READ"));
    let read = read.ok_or("no read access")?.number();

    let mut code = String::new();
    for method in service.methods().filter(|method| !method.is_server_streaming()) {
        let (input, output) = (method.input(), method.output());
        let (request, response, call) = (input.name(), output.name(), AsSnakeCase(method.name()));
        let has_id = input.get_field_by_name("request_id").is_some();
        let id = if has_id { "Some(&mut self.request_id)" } else { "None" };
        let only_reads = input.options().get_extension(&access).as_enum_number() == Some(read);
        let repeatable = has_id || only_reads || IDEMPOTENT.contains(&method.name());
        writeln!(
            code,
            "impl Call for v1::{request} {{
                type Response = v1::{response};
                const REPEATABLE: bool = {repeatable};
                fn request_id(&mut self) -> Option<&mut String> {{ {id} }}
                async fn send(self, mut gateway: Gateway) -> Result<Self::Response, Status> {{
                    gateway.{call}(self).await.map(Response::into_inner)
                }}
            }}"
        )?;

        let is_paged = output.get_field_by_name("next_page_token").is_some();
        if let Some(list) = output.fields().find(|field| is_paged && field.is_list()) {
            let kind = list.kind();
            let (entry, list) = (kind.as_message().ok_or("a list of scalars")?.name(), list.name());
            writeln!(
                code,
                "impl List for v1::{request} {{
                    type Entry = v1::{entry};
                    fn turn_page(&mut self, page: Self::Response) -> (Vec<Self::Entry>, bool) {{
                        self.page_token = page.next_page_token;
                        (page.{list}, !self.page_token.is_empty())
                    }}
                }}"
            )?;
        }
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("calls.rs"), code)?)
}
