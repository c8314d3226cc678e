//! The C++ for SPIR-V's instructions that only work out a value. `cuda/prelude.h` has the functions that it
//! calls.

use rspirv::{
    dr::Operand,
    spirv::{GlslStd450Op as Glsl, Op},
};

use crate::{
    symbols::{Symbols, Value},
    types::Type,
};

/// A vector, a matrix, an array or a struct, from all its parts.
pub fn composite(type_name: &str, kind: &Type, parts: &[String]) -> String {
    let parts = parts.join(",");
    if kind.is_array() { format!("{type_name}{{{{{parts}}}}}") } else { format!("{type_name}{{{parts}}}") }
}

/// A value of type `kind` whose components are `lane(0)` and so on.
fn by_lane(symbols: &mut Symbols, kind: &Type, lane: impl Fn(usize) -> String) -> String {
    if !kind.is_array() {
        return format!("({})", lane(0));
    }
    composite(&symbols.names.of(kind), kind, &Vec::from_iter((0..kind.len()).map(lane)))
}

/// `pattern` has `$0` for a component of the first argument, and so on.
fn each_lane(symbols: &mut Symbols, pattern: &str, arguments: &[Value], kind: &Type) -> String {
    let fill = |lane| {
        let arguments = arguments.iter().enumerate();
        arguments.fold(pattern.to_owned(), |text, (i, it)| text.replace(&format!("${i}"), &it.lane(lane)))
    };
    by_lane(symbols, kind, fill)
}

fn call(function: &str, arguments: &[Value]) -> String {
    format!("{function}({})", Vec::from_iter(arguments.iter().map(|it| it.text.as_str())).join(","))
}

/// With `is_precise`, the result is rounded by itself, and never fused with another operation.
pub fn expression(
    symbols: &mut Symbols,
    opcode: Op,
    operands: &[Operand],
    kind: &Type,
    is_precise: bool,
) -> String {
    let is_extended = opcode == Op::ExtInst;
    let ids = operands.iter().skip(is_extended.into()).filter(|it| it.id_ref_any().is_some());
    let arguments: Vec<_> = ids.map(|it| symbols.value(it).clone()).collect();
    let literals = operands.iter().filter_map(|it| match it {
        Operand::LiteralBit32(number) => Some(*number as usize),
        _ => None,
    });
    let literals: Vec<_> = literals.collect();
    let type_name = symbols.names.of(kind);
    let first = &arguments[0];
    match opcode {
        Op::ExtInst => {
            let which = Glsl::from_u32(operands[1].unwrap_literal_ext_inst_integer()).expect("it is GLSL's");
            extended(symbols, which, &arguments, kind)
        }
        Op::CopyObject | Op::CopyLogical => first.text.clone(),
        Op::CompositeExtract => {
            let step =
                |(text, kind): (String, Type), &i: &usize| (text + &kind.selector(i), kind.part(i).clone());
            literals.iter().fold((first.text.clone(), first.kind.clone()), step).0
        }
        Op::CompositeConstruct
            if kind.is_array() && !kind.part(0).is_array() && arguments.len() < kind.len() =>
        {
            let lanes = arguments.iter().flat_map(|it| (0..it.kind.len()).map(|lane| it.lane(lane)));
            composite(&type_name, kind, &lanes.collect::<Vec<_>>())
        }
        Op::CompositeConstruct => {
            composite(&type_name, kind, &Vec::from_iter(arguments.iter().map(|it| it.text.clone())))
        }
        Op::VectorShuffle => {
            by_lane(symbols, kind, |lane| match literals[lane].checked_sub(first.kind.len()) {
                Some(index) => arguments[1].lane(index),
                None => first.lane(literals[lane]),
            })
        }
        Op::VectorExtractDynamic => format!("{}.e[{}]", first.text, arguments[1].text),
        Op::Select if !first.kind.is_array() => {
            format!("({}?{}:{})", first.text, arguments[1].text, arguments[2].text)
        }
        Op::Bitcast if first.kind.len() > kind.len() => call("joined", &arguments),
        Op::Bitcast if first.kind.len() < kind.len() => call("halves", &arguments),
        Op::Any | Op::All => {
            let lanes = Vec::from_iter((0..first.kind.len()).map(|lane| first.lane(lane)));
            format!("bool({})", lanes.join(if opcode == Op::Any { "|" } else { "&" }))
        }
        Op::MatrixTimesScalar => call(if is_precise { "precise_scaled" } else { "scaled" }, &arguments),
        Op::Transpose => call("transposed", &arguments),
        Op::MatrixTimesMatrix => call("matrix_times_matrix", &arguments),
        Op::Dot => call("dot", &arguments),
        Op::MatrixTimesVector => call("matrix_times_vector", &arguments),
        Op::VectorTimesMatrix => call("vector_times_matrix", &arguments),
        Op::UMulExtended => {
            format!("{type_name}{{{0}*{1},__umulhi({0},{1})}}", first.text, arguments[1].text)
        }
        Op::IAddCarry => format!("{type_name}{{{0}+{1},Word({0}+{1}<{0})}}", first.text, arguments[1].text),
        _ => {
            let pattern = lane_pattern(opcode, first.kind.part(0), kind.part(0), is_precise);
            each_lane(symbols, pattern, &arguments, kind)
        }
    }
}

/// For an instruction that works on each component by itself. `from` and `to` are its components' types.
fn lane_pattern(opcode: Op, from: &Type, to: &Type, is_precise: bool) -> &'static str {
    match opcode {
        Op::FAdd if is_precise => "precise_add($0,$1)",
        Op::FSub if is_precise => "precise_subtract($0,$1)",
        Op::FMul | Op::VectorTimesScalar if is_precise => "precise_multiply($0,$1)",
        Op::FDiv if is_precise => "precise_divide($0,$1)",
        Op::FAdd | Op::IAdd => "$0+$1",
        Op::FSub | Op::ISub => "$0-$1",
        Op::FMul | Op::IMul | Op::VectorTimesScalar => "$0*$1",
        Op::FDiv => "$0/$1",
        Op::FNegate | Op::SNegate => "-$0",
        Op::UDiv => "$0/divisor($1)",
        Op::UMod => "$0%divisor($1)",
        Op::SDiv => "Word(as_signed($0)/as_signed(divisor($1)))",
        Op::SMod => "modulo($0,$1)",
        Op::BitwiseAnd => "$0&$1",
        Op::BitwiseOr => "$0|$1",
        Op::BitwiseXor => "$0^$1",
        Op::Not => "~$0",
        Op::BitCount => "Word(__popc($0))",
        Op::ShiftLeftLogical => "$0<<$1",
        Op::ShiftRightLogical => "$0>>$1",
        Op::ShiftRightArithmetic => "Word(as_signed($0)>>$1)",
        Op::LogicalAnd => "bool($0&$1)",
        Op::LogicalOr => "bool($0|$1)",
        Op::LogicalNot => "!$0",
        Op::Select => "$0?$1:$2",
        Op::IEqual | Op::FOrdEqual | Op::LogicalEqual => "$0==$1",
        Op::INotEqual | Op::FUnordNotEqual | Op::LogicalNotEqual => "$0!=$1",
        Op::ULessThan | Op::FOrdLessThan => "$0<$1",
        Op::UGreaterThan | Op::FOrdGreaterThan => "$0>$1",
        Op::ULessThanEqual | Op::FOrdLessThanEqual => "$0<=$1",
        Op::UGreaterThanEqual | Op::FOrdGreaterThanEqual => "$0>=$1",
        Op::SLessThan => "as_signed($0)<as_signed($1)",
        Op::SGreaterThan => "as_signed($0)>as_signed($1)",
        Op::SLessThanEqual => "as_signed($0)<=as_signed($1)",
        Op::SGreaterThanEqual => "as_signed($0)>=as_signed($1)",
        Op::IsNan => "$0!=$0",
        Op::ConvertUToF => "float($0)",
        Op::ConvertSToF => "float(as_signed($0))",
        Op::ConvertFToU if *to == Type::Long => "__float2ull_rz($0)",
        Op::ConvertFToU => "to_unsigned($0)",
        Op::ConvertFToS if *to == Type::Word => "to_signed($0)",
        Op::UConvert if *to == Type::Long => "Long($0)",
        Op::SConvert if *to == Type::Long => "Long(as_signed($0))",
        Op::UConvert | Op::SConvert => "Word($0)",
        Op::Bitcast if *to == Type::Float => "as_float($0)",
        Op::Bitcast if *from == Type::Float => "__float_as_uint($0)",
        Op::Bitcast => "$0",
        other => panic!("there is no C++ for Op{other:?}"),
    }
}

/// For one of GLSL's functions.
fn extended(symbols: &mut Symbols, which: Glsl, arguments: &[Value], kind: &Type) -> String {
    let pattern = match which {
        Glsl::FAbs => "fabsf($0)",
        Glsl::Floor => "floorf($0)",
        Glsl::Ceil => "ceilf($0)",
        Glsl::Fract => "$0-floorf($0)",
        Glsl::Round | Glsl::RoundEven => "rintf($0)",
        Glsl::Sin => "sinf($0)",
        Glsl::Cos => "cosf($0)",
        Glsl::Exp => "expf($0)",
        Glsl::Exp2 => "exp2f($0)",
        Glsl::Log2 => "log2f($0)",
        Glsl::Pow => "powf($0,$1)",
        Glsl::Sqrt => "sqrtf($0)",
        Glsl::InverseSqrt => "rsqrtf($0)",
        Glsl::Ldexp => "ldexpf($0,as_signed($1))",
        Glsl::Fma => "fmaf($0,$1,$2)",
        Glsl::FMin | Glsl::UMin => "least($0,$1)",
        Glsl::FMax | Glsl::UMax => "greatest($0,$1)",
        Glsl::FClamp | Glsl::UClamp => "least(greatest($0,$1),$2)",
        Glsl::SMin => "signed_least($0,$1)",
        Glsl::SMax => "signed_greatest($0,$1)",
        Glsl::SClamp => "signed_least(signed_greatest($0,$1),$2)",
        Glsl::SAbs => "signed_greatest($0,-$0)",
        Glsl::FMix => "mix($0,$1,$2)",
        Glsl::Step => "$1<$0?0.0f:1.0f",
        Glsl::SmoothStep => "smoothstep($0,$1,$2)",
        Glsl::FSign => "float($0>0.0f)-float($0<0.0f)",
        Glsl::FindSMsb => "Word(31-__clz(as_signed($0)<0?~$0:$0))",
        Glsl::FindILsb => "Word(__ffs($0)-1)",
        // These take or give whole vectors, and the prelude has them under SPIR-V's names.
        whole => return call(&format!("{whole:?}"), arguments),
    };
    each_lane(symbols, pattern, arguments, kind)
}
