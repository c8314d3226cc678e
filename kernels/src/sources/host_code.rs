//! Tells host code from device code by the text alone. It serves messages, and the choice of which
//! compiler to try next.

use super::{
    Sources, included_name,
    lines::{Line, logical_lines, tokens},
};

#[rustfmt::skip]
const HOST_HEADERS: &[&str] = &[
    "algorithm", "chrono", "ctime", "fstream", "iomanip", "iostream", "map", "memory", "random", "sstream",
    "stdexcept", "string", "sys/time.h", "thread", "time.h", "unistd.h", "vector", "cuda_gl_interop.h",
    "cub/cub.cuh", "cufft.h", "cublas_v2.h",
];

pub(crate) fn is_host_header(name: &str) -> bool {
    HOST_HEADERS.contains(&name) || name.starts_with("thrust/") || name.starts_with("cub/device/")
}

impl Sources {
    /// The file, line and text of the first launch, or `#include` of a header for the host.
    pub(crate) fn first_host_code(&self) -> Option<String> {
        self.first_line(|code| code.contains("<<<") || included_name(code).is_some_and(is_host_header))
    }

    /// The file, line and text of the first code that has the word `name`.
    pub(crate) fn first_use(&self, name: &str) -> Option<String> {
        self.first_line(|code| tokens(code).any(|token| token == name))
    }

    /// The file, line and text of the first `#include` of `name`.
    pub(crate) fn first_include(&self, name: &str) -> Option<String> {
        self.first_line(|code| included_name(code) == Some(name))
    }

    fn first_line(&self, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        self.files.iter().find_map(|file| {
            let line = logical_lines(&file.text).into_iter().find(|line| is_wanted(&line.code))?;
            Some(file.line(line.span.start + 1)?.0)
        })
    }

    /// Whether one of the listed sources keeps its host code from NVRTC.
    pub(crate) fn hide_host_code(&self) -> bool {
        self.roots.iter().any(|&root| self.files[root].text.contains("#ifndef __CUDACC_RTC__"))
    }

    /// Whether the line that a compiler's complaint starts with is in a device function.
    pub(crate) fn is_in_device_function(&self, complaint: &str) -> bool {
        let Some((file, number)) = self.position(complaint) else { return false };
        code_lines(&file.text)
            .any(|(line, is_inside)| is_inside && line.span.contains(&number.wrapping_sub(1)))
    }

    /// Where the variable `name` is declared `extern`, if nothing else outside device functions names it.
    pub(crate) fn declared_only(&self, name: &str) -> Option<String> {
        let mut place = None;
        for file in self.files.iter().filter(|file| file.text.contains(name)) {
            for (line, is_inside) in code_lines(&file.text) {
                let has = |word| tokens(&line.code).any(|token| token == word);
                let is_declaration = has("extern") && !has("\"C\"") && line.code.matches(';').count() == 1;
                if has(name) && is_declaration && !has("=") && !has("{") {
                    place = place.or(file.line(line.span.start + 1).map(|(place, _)| place));
                } else if has(name) && (!is_inside || has("__constant__") || has("__device__")) {
                    return None;
                }
            }
        }
        place
    }
}

/// Each line, and whether any of it is in a function that is declared `__global__` or `__device__`.
fn code_lines(text: &str) -> impl Iterator<Item = (Line, bool)> {
    // For each brace that is open, whether it is in such a function.
    let mut open = Vec::new();
    let mut is_declared = false;
    let mut previous = String::new();
    logical_lines(text).into_iter().map(move |line| {
        let mut is_inside = open.last() == Some(&true);
        for token in tokens(&line.code).filter(|_| line.directive().is_none()) {
            match token {
                "__global__" | "__device__" => is_declared = true,
                "{" => {
                    // A variable's initialiser has braces too.
                    let is_body =
                        std::mem::take(&mut is_declared) && [")", "const", "noexcept"].contains(&&*previous);
                    open.push(is_body || open.last() == Some(&true));
                }
                "}" => _ = open.pop(),
                ";" => is_declared = false,
                _ => {}
            }
            is_inside |= open.last() == Some(&true);
            token.clone_into(&mut previous);
        }
        (line, is_inside)
    })
}
