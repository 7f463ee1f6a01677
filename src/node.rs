//! The addon's exports. The only user of napi.

use futures_util::FutureExt;
use napi::bindgen_prelude::create_custom_tokio_runtime;
use napi_derive::{module_init, napi};
use once_cell::sync::Lazy;
use tokio_util::sync::CancellationToken;

use crate::config::machine::{PROGRAM, Program};

static STOP: Lazy<CancellationToken> = Lazy::new(CancellationToken::new);

/// The work is waiting on sockets: a thread per core would only cost memory and start-up time.
#[module_init]
fn runtime() {
    if let Ok(runtime) = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build() {
        create_custom_tokio_runtime(runtime);
    }
}

/// Tells the core how to start the broker.
#[napi(catch_unwind)]
pub fn locate(node: String, bin: String) {
    PROGRAM.get_or_init(|| Program { node: node.into(), bin: bin.into() });
}

/// Runs the command line, and resolves to its exit code.
#[napi]
pub async fn main(arguments: Vec<String>) -> i32 {
    std::panic::AssertUnwindSafe(crate::cli::run(arguments, STOP.clone())).catch_unwind().await.unwrap_or(70)
}

/// Asks `main` to wind up. Signals are handled in JS, because tokio's handlers leave Node spinning.
#[napi(catch_unwind)]
pub fn stop() {
    STOP.cancel();
}
