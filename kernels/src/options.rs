//! Compiler options, from `nvcc`'s spelling to each compiler's.

use crate::Error;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Options {
    /// `nvcc` takes these too.
    for_nvrtc: Vec<String>,
    for_host: Vec<String>,
}

pub(crate) const KNOWN: &str = "the options are -DNAME=TEXT, --use_fast_math, --extra-device-vectorization, --restrict, \
    --std=c++17 or c++20, --maxrregcount=N, and --fmad, --ftz, --prec-div and --prec-sqrt with =true or =false";

/// A GPU compiler's `own` options, and those that were `asked` for in their place or besides.
pub(crate) fn merged<'a>(own: &'a [String], asked: &'a [String]) -> impl Iterator<Item = &'a str> {
    let is_replaced = |own: &String| asked.iter().any(|it| it.split('=').next() == own.split('=').next());
    own.iter().filter(move |own| !is_replaced(own)).chain(asked).map(String::as_str)
}

impl Options {
    pub(crate) fn for_tool(&self, is_cpu: bool) -> &[String] {
        if is_cpu { &self.for_host } else { &self.for_nvrtc }
    }

    pub(crate) fn add(&mut self, option: &str) -> Result<(), Error> {
        let plain = option.trim().trim_start_matches('-');
        let for_host = match plain.split_once(['=', ' ']).unwrap_or((plain, "")) {
            // These are always so, or the device decides them.
            ("O1" | "O2" | "O3" | "lineinfo" | "generate-line-info" | "expt-relaxed-constexpr", "")
            | ("extended-lambda" | "expt-extended-lambda", "")
            | ("arch" | "gpu-architecture" | "gencode" | "rdc", _)
            | ("std", "c++11" | "c++14" | "c++17") => return Ok(()),
            ("std", "c++20") => Some("-std=c++20"),
            ("fmad", "false") => Some("-ffp-contract=off"),
            ("use_fast_math" | "extra-device-vectorization" | "restrict", "")
            | ("fmad" | "ftz" | "prec-div" | "prec-sqrt", "true" | "false") => None,
            ("maxrregcount", count) if count.parse::<u8>().is_ok() => None,
            _ => return Err(Error::NoSuchOption(option.into())),
        };
        let for_nvrtc = format!("--{}", plain.replace(' ', "="));
        // NVRTC refuses an option that it gets twice.
        self.for_nvrtc.retain(|known| known.split('=').next() != for_nvrtc.split('=').next());
        self.for_nvrtc.push(for_nvrtc);
        self.for_host.extend(for_host.map(String::from));
        Ok(())
    }
}
