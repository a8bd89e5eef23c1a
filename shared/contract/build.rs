//! Generates the messages, the services and the descriptor set from `proto/`.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../proto");
    let mut compiler = protox::Compiler::new(["../../proto"])?;
    compiler.include_imports(true).include_source_info(true);
    compiler.open_files(["keepsake/v1/gateway.proto", "keepsake/v1/writer.proto"])?;

    // Only the encoded set keeps the custom options that hold the limits.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptor.bin"), compiler.encode_file_descriptor_set())?;

    let mut builder = tonic_prost_build::configure();
    for message in compiler.descriptor_pool().all_messages() {
        let name = message.full_name();
        let reflect = format!(
            r#"#[derive(prost_reflect::ReflectMessage)]
               #[prost_reflect(descriptor_pool = "crate::DESCRIPTORS", message_name = "{name}")]"#
        );
        if message.package_name() == "keepsake.v1" && !message.is_map_entry() {
            builder = builder.message_attribute(name, reflect);
        }
    }
    builder.btree_map(".").compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}
