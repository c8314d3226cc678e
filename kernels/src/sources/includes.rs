//! Points `#include` and `__has_include` at the generated names of the gathered files.
//!
//! A literal name is looked up at once, whether or not an `#if` hides it. A name that a macro gives is left
//! to the compiler to expand: `CUGRAFT_COMPUTED` wraps it in the name of a header that is not there, and the
//! compiler's complaint spells that out. [`Sources::answer`] then makes the header, and the compile starts
//! again.

use super::{
    Reach, Sources, generated_name,
    lines::{Line, logical_lines, split_word, token_length, words},
    quoted,
    search::{HeaderName, Query},
};
use crate::{Error, toolkit};

/// What `CUGRAFT_COMPUTED` in `common.h` starts a name with, and the folders that it puts before the operand.
/// They keep a `..` inside the host compiler's temporary folder.
const COMPUTED: &str = "cugraft_computed/";
const PADDING: usize = 16;

/// The compiler prints this token if it is ever evaluated.
const REFUSAL: &str = "\"in a macro, __has_include takes a literal name or the macro's only parameter\"";

/// Where a name is computed.
struct Site {
    file: usize,
    line: usize,
    /// The offset of a `__has_include` in its condition, counted from 1. An `#include` has 0.
    test: usize,
    is_next: bool,
}

impl Site {
    fn include(&self, operand: &str) -> String {
        let Self { file, line, test, is_next } = self;
        format!("#include CUGRAFT_COMPUTED({file}/{line}/{test}/{}, {operand})", u8::from(*is_next))
    }

    /// The site and the expanded operand in a name that [`Self::include`] gave.
    fn parse(name: &str) -> Option<(Self, &str)> {
        let mut parts = name.strip_prefix(COMPUTED)?.splitn(4 + PADDING + 1, '/').map(str::trim);
        let mut number = || parts.next()?.parse().ok();
        let site = Self { file: number()?, line: number()?, test: number()?, is_next: number()? == 1 };
        Some((site, parts.nth(PADDING)?))
    }

    /// The macro that stands for the operand of a `__has_include`.
    fn result(&self) -> String {
        format!("CUGRAFT_FOUND_{}_{}_{}", self.file, self.line, self.test)
    }
}

/// The header from `CUGRAFT_COMPUTED` that a compiler's log says is missing.
pub(crate) fn missing_computed(log: &str) -> Option<&str> {
    const ENDINGS: [&str; 4] =
        [": No such file or directory", "' file not found", "\" (no directories in search list)", "\""];
    log.lines().find_map(|line| {
        let complaint = line.split_once("error: ")?.1;
        let name = &complaint[complaint.find(COMPUTED)?..];
        ENDINGS.iter().find_map(|ending| name.strip_suffix(ending))
    })
}

impl Sources {
    /// Makes the header `name`, which [`missing_computed`] found, and gathers what that brings.
    pub(crate) fn answer(&mut self, name: &str) -> Result<(), Error> {
        let is_new = self.computed.iter().all(|(known, _)| known != name);
        let (site, operand) = Site::parse(name)
            .filter(|(site, operand)| {
                is_new && site.file < self.files.len() && operand.matches("..").count() <= PADDING
            })
            .ok_or_else(|| Error::system("follow an `#include` of a macro", name))?;
        // The `>` of an operand in angle brackets has ended the whole name.
        let operand = if operand.starts_with('<') { format!("{operand}>") } else { operand.into() };
        let header = HeaderName::parse(&operand);
        let text = if site.test > 0 {
            let found = header.map(|header| self.test(header, site.file, site.is_next)).transpose()?;
            format!("#undef {0}\n#define {0} {1}\n", site.result(), found.unwrap_or(ABSENT.into()))
        } else {
            let found = header.map(|header| self.include(header, site.file, site.is_next)).transpose()?;
            let directive = found.flatten().unwrap_or(format!("#include {operand}"));
            format!("#line {} \"{}\"\n{directive}\n", site.line + 1, quoted(&self.files[site.file].path))
        };
        self.computed.push((name.into(), text));
        self.resolve_includes()
    }

    /// Rewrites each file that has not been rewritten, which may gather more.
    pub(super) fn resolve_includes(&mut self) -> Result<(), Error> {
        let mut next = 0;
        while next < self.files.len() {
            if self.files[next].rewritten.is_none() {
                let lines = logical_lines(&self.files[next].text);
                if self.learn_testers(&lines) {
                    // Any file may use the new macro.
                    self.files.iter_mut().for_each(|file| file.rewritten = None);
                    next = 0;
                    continue;
                }
                self.files[next].rewritten = Some(self.rewrite(next, &lines)?.into());
            }
            next += 1;
        }
        Ok(())
    }

    /// Notes the macros that hand their only parameter to `__has_include`, and says whether one is new.
    fn learn_testers(&mut self, lines: &[Line]) -> bool {
        let before = self.testers.len();
        for (_, definition) in lines.iter().filter_map(Line::directive).filter(|it| it.0 == "define") {
            let (name, parameters, body) = split_definition(definition);
            let test = self.tests_in(body).into_iter().find(|it| is_only(&parameters, it.operand));
            if let Some(Test { is_next, .. }) = test {
                self.testers.entry(name.into()).or_insert(is_next);
            }
        }
        self.testers.len() > before
    }

    fn rewrite(&mut self, file: usize, lines: &[Line]) -> Result<String, Error> {
        let text = self.files[file].text.clone();
        let mut output: Vec<String> = text.lines().chain([""]).map(str::to_owned).collect();
        // The first line of each `#if` that is open.
        let mut open = Vec::new();
        let mut has_added_lines = false;
        for line in lines {
            let Some((name, operand)) = line.directive() else { continue };
            let first = line.span.start;
            if name.starts_with("if") {
                open.push(first);
            }
            let mut questions = String::new();
            let replacement = match name {
                "include" | "include_next" => {
                    let is_next = name == "include_next";
                    match HeaderName::parse(operand) {
                        Some(header) => self.include(header, file, is_next)?,
                        None => Some(Site { file, line: first, test: 0, is_next }.include(operand)),
                    }
                }
                "if" | "elif" => self.condition(operand, file, first, &mut questions)?,
                "define" => self.definition(operand, file)?,
                _ => None,
            };
            if let Some(replacement) = replacement {
                output[line.span.clone()].fill(String::new());
                let is_whole = name.starts_with("include");
                output[first] = if is_whole { replacement } else { format!("#{name} {replacement}") };
            }
            if let Some(&opening) = open.last().filter(|_| !questions.is_empty()) {
                output[opening].insert_str(0, &format!("{questions}#line {}\n", opening + 1));
                has_added_lines = true;
            }
            // A `#line` in a skipped group has no effect, so each group sets the count right again.
            if has_added_lines && (name.starts_with("el") || name == "endif") {
                output[line.span.end - 1] += &format!("\n#line {}", line.span.end + 1);
            }
            if name == "endif" {
                open.pop();
            }
        }
        Ok(output.join("\n"))
    }

    /// The directive that takes the place of an `#include`. `None` leaves a missing header for the compiler
    /// to report.
    fn include(&mut self, header: HeaderName, from: usize, is_next: bool) -> Result<Option<String>, Error> {
        let query = Query { header, from, is_next };
        let found = self.find(&query).and_then(|found| match found {
            Some(file) => Ok(Some(generated_name(file))),
            None => {
                Ok(self.find_beside_roots(&query)?.map(|file| self.unless_the_systems(header.name, file)))
            }
        });
        Ok(match found {
            Ok(found) => found.map(|name| format!("#include \"{name}\"")),
            Err(unreadable @ Error::Read(..)) => Some(format!("#error {:?}", unreadable.to_string())),
            Err(other) => return Err(other),
        })
    }

    /// A header that includes `file`, unless the compiler has a `<name>` of its own.
    fn unless_the_systems(&mut self, name: &str, file: usize) -> String {
        let own = generated_name(file);
        if self.reach != Reach::System {
            return own;
        }
        let choice = format!("cugraft_choice_{}.h", self.computed.len());
        let text =
            format!("#if __has_include(<{name}>)\n#include <{name}>\n#else\n#include \"{own}\"\n#endif\n");
        self.computed.push((choice.clone(), text));
        choice
    }

    /// An operand for `__has_include` that is there exactly if `header` is.
    fn test(&mut self, header: HeaderName, from: usize, is_next: bool) -> Result<String, Error> {
        let is_there = match self.find(&Query { header, from, is_next }) {
            Ok(found) => found.is_some(),
            Err(Error::Read(..)) => true,
            Err(other) => return Err(other),
        };
        let is_nvidias = self.reach == Reach::Libraries && toolkit::part_with(header.name).is_some();
        Ok(if is_there {
            format!("\"{}\"", generated_name(from))
        } else if is_nvidias || self.reach == Reach::System {
            format!("<{}>", header.name)
        } else {
            ABSENT.into()
        })
    }

    /// The condition with its tests answered. `questions` gets the directives that must come before its
    /// `#if`.
    fn condition(
        &mut self,
        condition: &str,
        file: usize,
        line: usize,
        questions: &mut String,
    ) -> Result<Option<String>, Error> {
        self.replace_tests(condition, |sources, &Test { at, operand, is_next }| {
            if let Some(header) = HeaderName::parse(operand) {
                return sources.test(header, file, is_next);
            }
            let site = Site { file, line, test: at, is_next };
            *questions += &format!("{}\n", site.include(operand));
            Ok(site.result())
        })
    }

    fn definition(&mut self, definition: &str, file: usize) -> Result<Option<String>, Error> {
        let (_, parameters, body) = split_definition(definition);
        let head = &definition[..definition.len() - body.len()];
        let body = self.replace_tests(body, |sources, &Test { operand, is_next, .. }| {
            let has_parameter = operand.starts_with('<') && words(operand).any(|it| parameters.contains(&it));
            match HeaderName::parse(operand) {
                Some(header) if !has_parameter => sources.test(header, file, is_next),
                _ if is_only(&parameters, operand) => Ok(operand.into()),
                _ => Ok(format!("{ABSENT}) + {REFUSAL} + (0")),
            }
        })?;
        Ok(body.map(|body| format!("{head}{body}")))
    }

    /// `code` with a new operand in each of its tests. `None` if it has no test.
    fn replace_tests(
        &mut self,
        code: &str,
        mut operand_for: impl FnMut(&mut Self, &Test) -> Result<String, Error>,
    ) -> Result<Option<String>, Error> {
        let (mut replaced, mut done) = (String::new(), 0);
        for test in self.tests_in(code) {
            replaced += &code[done..test.at].replace("__has_include_next", "__has_include");
            replaced += &operand_for(self, &test)?;
            done = test.at + test.operand.len();
        }
        Ok((done > 0).then(|| replaced + &code[done..]))
    }

    /// The calls of `__has_include`, and of the macros that stand for it.
    fn tests_in<'a>(&self, code: &'a str) -> Vec<Test<'a>> {
        let (mut tests, mut rest) = (Vec::new(), code);
        while !rest.is_empty() {
            let (token, after) = rest.split_at(token_length(rest));
            rest = after;
            let Some(&is_next) = self.testers.get(token) else { continue };
            let Some(inside) = rest.trim_start().strip_prefix('(').map(str::trim_start) else { continue };
            let Some(length) = operand_length(inside) else { continue };
            tests.push(Test { at: code.len() - inside.len(), operand: inside[..length].trim_end(), is_next });
            rest = &inside[length..];
        }
        tests
    }
}

const ABSENT: &str = "\"cugraft_absent.h\"";

/// A call of `__has_include`.
struct Test<'a> {
    /// The offset of its operand.
    at: usize,
    operand: &'a str,
    is_next: bool,
}

/// The length of `code` before the parenthesis that closes it.
fn operand_length(code: &str) -> Option<usize> {
    let (mut at, mut depth) = (0, 0);
    while at < code.len() {
        match code.as_bytes()[at] {
            b')' if depth == 0 => return Some(at),
            b')' => depth -= 1,
            b'(' => depth += 1,
            _ => {}
        }
        at += token_length(&code[at..]);
    }
    None
}

/// A macro's name, parameters and body.
fn split_definition(definition: &str) -> (&str, Vec<&str>, &str) {
    let (name, rest) = split_word(definition);
    match rest.strip_prefix('(').and_then(|it| it.split_once(')')) {
        Some((parameters, body)) => (name, parameters.split(',').map(str::trim).collect(), body),
        None => (name, Vec::new(), rest),
    }
}

fn is_only(parameters: &[&str], operand: &str) -> bool {
    parameters == [operand] || parameters == ["..."] && operand == "__VA_ARGS__"
}
