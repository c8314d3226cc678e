//! The page's files, which are inside the program. Its scripts share one scope, so joining them is all of their build.

macro_rules! script {
    ($last:literal) => {
        concat!(
            include_str!("../../page/overlay.js"),
            include_str!("../../page/input.js"),
            include_str!("../../page/view.js"),
            include_str!($last),
        )
    };
}

/// The module that anywidget loads in a notebook.
pub const WIDGET_SCRIPT: &str = script!("../../page/widget.js");

/// A static file's media type and text.
pub(super) fn file(path: &str) -> Option<(&'static str, &'static str)> {
    match path {
        "/" => Some(("text/html", include_str!("../../page/index.html"))),
        "/cugraft.js" => Some(("text/javascript", script!("../../page/socket.js"))),
        _ => None,
    }
}
