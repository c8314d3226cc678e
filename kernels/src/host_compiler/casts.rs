//! Makes casts from floating point to integers give what they give on a GPU.
//!
//! There a value beyond the range of 32 or 64 bits stops at its end, and a narrower type takes the low bits
//! of that. NaN gives 0 from `float` to 32 bits, and otherwise the highest bit alone. x86 gives the highest
//! bit for all of them.
//!
//! GCC has no option for this, and its code for AVX2 does not show which casts are unsigned. Its code for
//! AVX-512 does. So it compiles for AVX-512 without the new registers, and each conversion is then rewritten
//! for AVX2.
//!
//! Each way leaves some casts that differ, such as a negative value to `unsigned char` under GCC. The
//! sanitiser calls `hooks.h` for a value that is out of range, and that stops the kernel at those.

/// How a compiler is brought to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Casts {
    /// The processor's own instructions saturate.
    Native,
    /// Clang has an option.
    ByOption,
    /// See [`rewrite`].
    Rewritten,
    /// Nothing helps, so every cast that is out of range stops the kernel.
    Plain,
}

impl Casts {
    pub(super) fn choose(is_clang: bool, has_avx2: bool) -> Self {
        if is_clang {
            Self::ByOption
        } else if !cfg!(target_arch = "x86_64") {
            Self::Native
        } else if has_avx2 {
            Self::Rewritten
        } else {
            Self::Plain
        }
    }

    pub(super) fn options(self) -> Vec<String> {
        let fixed: &[&str] = match self {
            Self::Native | Self::Plain => &[],
            Self::ByOption => &["-fno-strict-float-cast-overflow"],
            Self::Rewritten => &["-mavx512f", "-mprefer-vector-width=256", "-fno-tree-vectorize"],
        };
        let mut options: Vec<_> = fixed.iter().map(|&option| option.into()).collect();
        options.extend(["-fsanitize=float-cast-overflow".into(), format!("-DCUGRAFT_CASTS={self:?}")]);
        if self == Self::Rewritten {
            // The rewritten code works in xmm14 and xmm15.
            options.extend((14..32).map(|register| format!("-ffixed-xmm{register}")));
        }
        options
    }
}

/// The assembler refuses whatever else of AVX-512 the compiler has used.
const OPENING: &str = "\
    .arch .noavx512f
    .section .rodata.cugraft_casts, \"a\"
    .balign 16
.Lcugraft_zero: .double 0, 0
.Lcugraft_minus_one: .double -1, 0
.Lcugraft_int_max: .double 2147483647, 0
.Lcugraft_uint_max: .double 4294967295, 0
.Lcugraft_2_31: .double 2147483648, 0
.Lcugraft_2_52: .double 4503599627370496, 0
.Lcugraft_2_63: .double 9223372036854775808, 0
.Lcugraft_2_64: .double 18446744073709551616, 0
.Lcugraft_exponents: .long 0x43300000, 0x45300000, 0, 0
.Lcugraft_2_52_and_84: .quad 0x4330000000000000, 0x4530000000000000
.Lcugraft_low_bits: .quad 0x7ff, 0
.Lcugraft_high_bits: .quad ~0x7ff, 0
    .text
";

/// Rewrites GCC's assembly. No sequence changes the flags, because the instruction that it replaces does not.
pub(super) fn rewrite(assembly: &str) -> String {
    let mut output = String::from(OPENING);
    for line in assembly.lines() {
        output += replacement(line.trim()).as_deref().unwrap_or(line);
        output.push('\n');
    }
    output
}

fn replacement(instruction: &str) -> Option<String> {
    let (mnemonic, operands) = instruction.split_once(char::is_whitespace)?;
    if let Some(precision @ ("ss" | "sd")) = mnemonic.strip_prefix("vrndscale") {
        return Some(format!("vround{precision} {operands}"));
    }
    let (sources, target) = operands.trim().rsplit_once(", ")?;
    let code = match mnemonic.strip_suffix(['l', 'q']).unwrap_or(mnemonic) {
        "vcvttss2si" => to_integer(sources, target, Precision::Single, signed),
        "vcvttsd2si" => to_integer(sources, target, Precision::Double, signed),
        "vcvttss2usi" => to_integer(sources, target, Precision::Single, unsigned),
        "vcvttsd2usi" => to_integer(sources, target, Precision::Double, unsigned),
        name @ ("vcvtusi2ss" | "vcvtusi2sd") => {
            let precision = if name.ends_with("ss") { Precision::Single } else { Precision::Double };
            let (source, _) = sources.rsplit_once(", ")?;
            from_unsigned(source, target, precision, mnemonic.ends_with('q') || is_wide(source))
        }
        _ => return None,
    };
    Some(code)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Precision {
    Single,
    Double,
}

/// Whether an operand is a register of 64 bits.
fn is_wide(operand: &str) -> bool {
    operand.starts_with("%r") && !operand.ends_with('d')
}

/// `convert` gives the code that takes a double in xmm15 to the target.
fn to_integer(source: &str, target: &str, from: Precision, convert: fn(&str, Precision) -> String) -> String {
    let load = match from {
        Precision::Double => format!("vmovq {source}, %xmm15"),
        Precision::Single if source.starts_with("%xmm") => format!("vcvtss2sd {source}, {source}, %xmm15"),
        Precision::Single => format!("vmovss {source}, %xmm15; vcvtss2sd %xmm15, %xmm15, %xmm15"),
    };
    format!("{load}\n{}", convert(target, from))
}

/// The instruction already gives the lowest value for NaN and for what is too low.
fn signed(target: &str, from: Precision) -> String {
    if is_wide(target) {
        return format!(
            "vcmpgesd .Lcugraft_2_63(%rip), %xmm15, %xmm14
             vcvttsd2si %xmm15, {target}
             vmovq {target}, %xmm15
             vpxor %xmm14, %xmm15, %xmm15
             vmovq %xmm15, {target}"
        );
    }
    let nan_to_zero = "vcmpordsd %xmm15, %xmm15, %xmm14; vandpd %xmm14, %xmm15, %xmm15";
    format!(
        "{}
         vmovq .Lcugraft_int_max(%rip), %xmm14
         vminsd %xmm15, %xmm14, %xmm15
         vcvttsd2si %xmm15, {target}",
        if from == Precision::Single { nan_to_zero } else { "" }
    )
}

/// The maximum turns a NaN that is left into 0.
fn unsigned(target: &str, from: Precision) -> String {
    let nan_to = |value: &str| {
        format!("vcmpunordsd %xmm15, %xmm15, %xmm14; vblendvpd %xmm14, {value}(%rip), %xmm15, %xmm15")
    };
    if is_wide(target) {
        // The upper half of the range goes through the negative numbers that have the same bits.
        return format!(
            "{}
             vmaxsd .Lcugraft_zero(%rip), %xmm15, %xmm15
             vcmpgesd .Lcugraft_2_64(%rip), %xmm15, %xmm14
             vblendvpd %xmm14, .Lcugraft_minus_one(%rip), %xmm15, %xmm15
             vcmpgesd .Lcugraft_2_63(%rip), %xmm15, %xmm14
             vandpd .Lcugraft_2_64(%rip), %xmm14, %xmm14
             vsubsd %xmm14, %xmm15, %xmm15
             vcvttsd2si %xmm15, {target}",
            nan_to(".Lcugraft_2_63")
        );
    }
    let widened = match target.strip_prefix("%e") {
        Some(name) => format!("%r{name}"),
        None => target.trim_end_matches('d').into(),
    };
    format!(
        "{}
         vmaxsd .Lcugraft_zero(%rip), %xmm15, %xmm15
         vminsd .Lcugraft_uint_max(%rip), %xmm15, %xmm15
         vcvttsd2si %xmm15, {widened}",
        if from == Precision::Double { nan_to(".Lcugraft_2_31") } else { String::new() }
    )
}

/// Each half of the integer becomes the low bits of a double, whose leading bit is then subtracted.
fn from_unsigned(source: &str, target: &str, to: Precision, is_wide: bool) -> String {
    // Where a double cannot hold the integer, its low bits fold into one, so that it is rounded only once.
    let fold = format!(
        "vpand .Lcugraft_low_bits(%rip), %xmm15, %xmm14
         vpaddq .Lcugraft_low_bits(%rip), %xmm14, %xmm14
         vpor %xmm15, %xmm14, %xmm14
         vpand .Lcugraft_high_bits(%rip), %xmm14, %xmm14
         vpsrlq $53, %xmm15, {target}
         vpcmpeqq .Lcugraft_zero(%rip), {target}, {target}
         vblendvpd {target}, %xmm15, %xmm14, %xmm15"
    );
    let to_double = if is_wide {
        format!(
            "vmovq {source}, %xmm15
             {}
             vpunpckldq .Lcugraft_exponents(%rip), %xmm15, %xmm15
             vsubpd .Lcugraft_2_52_and_84(%rip), %xmm15, %xmm15
             vhaddpd %xmm15, %xmm15, {target}",
            if to == Precision::Single { &fold } else { "" }
        )
    } else {
        format!(
            "vmovd {source}, %xmm15
             vorpd .Lcugraft_2_52(%rip), %xmm15, %xmm15
             vsubsd .Lcugraft_2_52(%rip), %xmm15, {target}"
        )
    };
    match to {
        Precision::Double => to_double,
        Precision::Single => format!("{to_double}\nvcvtsd2ss {target}, {target}, {target}"),
    }
}
