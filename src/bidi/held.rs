//! Something that a browser keeps for us until we give it back: a subscription, a collector, an intercept.

use futures_util::future::{BoxFuture, FutureExt, Shared};
use serde_json::{Value, json};

use super::{Client, Failure};

/// The result of the command that made it.
pub type Made = Shared<BoxFuture<'static, Result<Value, Failure>>>;

/// Gives it back when dropped.
pub struct Held {
    pub made: Made,
    bidi: Client,
    undo: &'static str,
}

impl Held {
    /// Sends `method` now. Its result names the thing, and is all that `undo` needs.
    pub fn new(bidi: &Client, method: &'static str, params: Value, undo: &'static str) -> Self {
        Self { made: bidi.send(method, params).boxed().shared(), bidi: bidi.clone(), undo }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let (made, bidi, undo) = (self.made.clone(), self.bidi.clone(), self.undo);
        let mut give_back = Box::pin(async move {
            let Ok(made) = made.await else { return };
            bidi.post(undo, made.get("subscription").map_or(made.clone(), |id| json!({ "subscriptions": [id] })));
        });
        // At once where it can be, so that the browser hears of it before the next command.
        if (&mut give_back).now_or_never().is_none()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(give_back);
        }
    }
}
