//! What the sources' text tells and a compiled file does not.

use std::collections::{HashMap, HashSet};

use super::{
    Sources,
    lines::{is_in_word, logical_lines, split_word, tokens},
};

impl Sources {
    /// The file, line and text of the first `volatile` that is not that of an `asm`.
    pub(crate) fn first_volatile(&self) -> Option<String> {
        self.files.iter().filter(|file| file.text.contains("volatile")).find_map(|file| {
            let is_volatile = |code: &str| {
                tokens(code).any(|it| it == "volatile")
                    && !tokens(code).any(|it| it.trim_matches('_') == "asm")
            };
            let line = logical_lines(&file.text).into_iter().find(|line| is_volatile(&line.code))?;
            Some(file.line(line.span.start + 1)?.0)
        })
    }

    /// The names that are declared `__constant__` and never with an initialiser. Compilers store `= 0` as
    /// they store no initialiser at all.
    pub(crate) fn constants_without_initialiser(&self) -> HashSet<String> {
        let lines: Vec<_> = self.files.iter().flat_map(|file| logical_lines(&file.text)).collect();
        let mut keywords = vec!["__constant__"];
        for (_, definition) in lines.iter().filter_map(|it| it.directive()).filter(|it| it.0 == "define") {
            let (name, body) = split_word(definition);
            if !body.starts_with('(') && tokens(body).any(|token| keywords.contains(&token)) {
                keywords.push(name);
            }
        }
        let mut code = lines.iter().filter(|line| line.directive().is_none()).flat_map(|it| tokens(&it.code));
        let mut is_initialised = HashMap::new();
        while code.any(|token| keywords.contains(&token)) {
            for (name, has_initialiser) in declarators(&mut code) {
                *is_initialised.entry(name).or_insert(false) |= has_initialiser;
            }
        }
        is_initialised.into_iter().filter(|it| !it.1).map(|it| it.0.to_owned()).collect()
    }
}

/// Each name up to the end of a declaration, and whether an initialiser follows it.
fn declarators<'a>(code: &mut impl Iterator<Item = &'a str>) -> Vec<(&'a str, bool)> {
    let mut found = Vec::new();
    let mut current = ("", false);
    let mut depth = 0;
    let mut is_after_equals = false;
    for token in code {
        match token {
            "(" | "{" | "[" => {
                current.1 |= depth == 0 && token != "[";
                depth += 1;
            }
            ")" | "}" | "]" => depth -= 1,
            _ if depth > 0 => {}
            "=" => is_after_equals = true,
            "," | ";" => {
                found.push((current.0, current.1 || is_after_equals));
                is_after_equals = false;
                if token == ";" {
                    break;
                }
            }
            name if !is_after_equals && name.starts_with(is_in_word) => current = (name, false),
            _ => {}
        }
    }
    found
}
