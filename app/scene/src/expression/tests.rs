use cugraft_error::Result;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::*;

fn evaluate(text: &str, wanted: ResultType) -> Result<Value> {
    parse_expression(text)?.evaluate(&Inputs::NONE, wanted)
}

#[test]
fn division_follows_what_the_result_is_for() {
    assert_eq!(evaluate("(1000 + 255) / 256", ResultType::Whole).unwrap(), Value::Whole(4));
    assert_eq!(evaluate("1 / 4", ResultType::Real).unwrap(), Value::Real(0.25));
    assert_eq!(evaluate("7 / 2 % 2 + (7 / 2 << 1) + 1 / 2", ResultType::Real).unwrap(), Value::Real(7.5));
    assert_eq!(evaluate("7 / 2.0 % 2", ResultType::Real).unwrap(), Value::Real(1.5));
    assert_eq!(evaluate("ceil(1000 / 256)", ResultType::Whole).unwrap(), Value::Whole(4));
}

#[test]
fn numbers_are_read_as_people_write_them() {
    for (text, value) in [
        ("1_000", 1000.0),
        ("1e3", 1000.0),
        ("2.5e-1-1", -0.75),
        (".5f", 0.5),
        ("1 << 4 + 1", 32.0),
        ("0x1e+1", 31.0),
        ("0XfF", 255.0),
        ("0b1_01", 5.0),
        ("0o17", 15.0),
    ] {
        assert_eq!(evaluate(text, ResultType::Real).unwrap().real(), value, "{text}");
    }
}

#[test]
fn mistakes_are_named() {
    let deep = "(".repeat(100_000);
    for (text, cause) in [
        ("1 / 0", "divides by zero"),
        ("4294967296 * 4294967296", "overflows"),
        ("1 // 0", "divides by zero"),
        ("(-9223372036854775807 - 1) // -1", "overflows"),
        ("0x8000000000000000", "fits in 64 bits"),
        ("64k", "a number such as 12"),
        ("0x", "a number such as 12"),
        ("1 << 64", "overflows"),
        ("sqrt(-1)", "`sqrt` has no finite result"),
        ("2 ^ 3", "expected an operator"),
        ("(1", "expected `)`"),
        ("", "expected a number or a name"),
        ("min(1)", "takes 2 arguments"),
        ("sine(1)", "did you mean `sin`"),
        (&deep, "at most 200 terms"),
    ] {
        let error = evaluate(text, ResultType::Whole).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

fn config() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn whole_arithmetic_agrees_with_rust(
        a in -1i64 << 31..1 << 31,
        b in -1i64 << 31..1 << 31,
        c in 1i64..1000,
        d in 1i64..1000,
    ) {
        let text = format!("{a} - {b} * {a} / {c} % {d} - -({b} + {c})");
        let wanted = Value::Whole(a - b * a / c % d + (b + c));
        prop_assert_eq!(evaluate(&text, ResultType::Whole).unwrap(), wanted);
    }

    #[test]
    fn floor_division_gives_the_whole_number_at_or_below_the_quotient(
        a in -99i64..99,
        b in 1i64..20,
        sign in prop::sample::select(vec![-1, 1]),
    ) {
        for wanted in [ResultType::Whole, ResultType::Real] {
            for text in [format!("{} // {}", sign * a, sign * b), format!("{a} / 4 // ({b} / 4)")] {
                prop_assert_eq!(evaluate(&text, wanted).unwrap(), Value::Whole(a.div_euclid(b)));
            }
        }
    }

    #[test]
    fn comparisons_agree_with_rust(a in 0i64..4, b in 0i64..4, c in 0i64..4) {
        let text = format!(
            "{a} < {b} << 1 && {b} >= {c} || {a} + 1 == {c} && {c} != {b} || {a} > {b} + 2 && {c} <= 1"
        );
        let wanted = a < b << 1 && b >= c || a + 1 == c && c != b || a > b + 2 && c <= 1;
        prop_assert_eq!(evaluate(&text, ResultType::Real).unwrap(), Value::Whole(wanted.into()));
    }

    #[test]
    fn any_text_gives_a_finite_value_or_an_error(
        text in "([-+*/%(), .0-9eé]|<<|pow\\(|abs\\(|floor\\(|9223372036854775807){0,12}",
    ) {
        prop_assert!(evaluate(&text, ResultType::Whole).ok().is_none_or(|value| value.real().is_finite()));
    }
}
