//! The person's page: one HTML document, which is only another MCP client.

mod app;
#[cfg(feature = "http")]
mod routes;
#[cfg(feature = "http")]
pub mod web;

use std::sync::LazyLock;

use crate::call::Extra;

/// Without the `http` feature there is only the MCP App.
pub const EXTRA: Extra = Extra {
    tool_meta: app::meta,
    resources: app::listing,
    read_resource: app::contents,
    ..Extra::NONE
};

/// A browser hashes text with LF line endings, whichever the checkout has.
macro_rules! joined {
    ($($file:literal)*) => {
        LazyLock::new(|| concat!($(include_str!($file), "\n"),*).replace("\r\n", "\n"))
    };
}

static STYLE: LazyLock<String> = joined!("style/base.css" "style/parts.css" "style/views.css");
static LIBRARIES: LazyLock<String> =
    joined!("vendor/preact.umd.js" "vendor/hooks.umd.js" "vendor/htm.umd.js");
/// These share one scope, so they need no bundler.
static SCRIPT: LazyLock<String> = joined!(
    "client/state.js" "client/storage.js" "client/errors.js" "client/http.js" "client/host.js"
    "client/tools.js" "client/poll.js" "client/route.js" "client/hooks.js" "client/task-actions.js"
    "client/slips.js" "views/parts.js" "views/fields.js" "views/markdown.js" "views/history.js"
    "views/graph.js" "views/changes.js" "views/diff.js" "views/edit.js" "views/actions.js"
    "views/task.js" "views/inbox.js" "views/inbox-item.js" "views/runs.js" "views/landed.js"
    "views/activity.js" "views/board.js" "views/new-task.js" "views/choose-board.js"
    "views/sign-in.js" "views/shell.js" "main.js"
);

pub fn html() -> &'static str {
    static HTML: LazyLock<String> = LazyLock::new(|| {
        let style = &*STYLE;
        let libraries = &*LIBRARIES;
        let script = &*SCRIPT;
        format!(include_str!("page.html"), style = style, libraries = libraries, script = script)
    });
    &HTML
}
