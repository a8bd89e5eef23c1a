//! Starts libFuzzer from inside a test, where it can reach a private parser.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};
use std::sync::OnceLock;
use std::{env, fs};

type Property = Box<dyn Fn(&[u8]) + Send + Sync>;
type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

static PROPERTY: OnceLock<Property> = OnceLock::new();

libfuzzer_sys::fuzz_target!(|input: &[u8]| PROPERTY.wait()(input));

unsafe extern "C" {
    fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> c_int;
    fn LLVMFuzzerRunDriver(
        argc: *mut c_int,
        argv: *mut *mut *const c_char,
        test: Callback,
    ) -> c_int;
}

/// Fuzzes for `FUZZ_SECONDS` with the corpus in `FUZZ_DIR`, then ends the process.
pub fn run(examples: &[&[u8]], property: Property) {
    let [dir, seconds] = ["FUZZ_DIR", "FUZZ_SECONDS"].map(|name| env::var(name).expect(name));
    for (number, example) in examples.iter().enumerate() {
        fs::write(format!("{dir}/example-{number}"), example).expect("the corpus is writable");
    }
    assert!(PROPERTY.set(property).is_ok(), "a process fuzzes one property");
    let line = format!(
        "fuzz\n-max_total_time={seconds}\n-max_len=1024\n-timeout=60\n-print_final_stats=1\n\
         -artifact_prefix={dir}-\n{dir}"
    );
    let words = Vec::from_iter(line.lines().map(|word| CString::new(word).expect("it has no NUL")));
    let mut pointers = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
    let (mut argc, mut argv) = (pointers.len() as c_int, pointers.as_mut_ptr());
    // SAFETY: `argv` points at `argc` C strings that outlive the call.
    unsafe { LLVMFuzzerRunDriver(&raw mut argc, &raw mut argv, LLVMFuzzerTestOneInput) };
}
