//! Reads a number that the user has typed for a slider. It is taken whole, or refused with the reason.

use cugraft_scene::Param;

/// With `is_bounded`, a number outside the slider's range is refused too.
pub(super) fn parse(text: &str, param: &Param, is_bounded: bool) -> Result<f64, String> {
    // egui writes a minus sign, which is not a hyphen.
    let text = text.trim().replace('−', "-");
    if let Some((whole, fraction)) = text.split_once(',')
        && fraction.len() == 3
        && fraction.bytes().all(|it| it.is_ascii_digit())
        && whole.trim_start_matches(['-', '+']).parse::<u32>().is_ok_and(|it| (1..1000).contains(&it))
    {
        return Err(format!("`{text}` may be {whole}{fraction} or {whole}.{fraction}; type one of those"));
    }
    let value: f64 = text.replace(',', ".").parse().map_err(|_| format!("`{text}` is not a number"))?;
    param.check(value).map_err(|error| error.message().to_owned())?;
    let Param { name, range, .. } = param;
    if is_bounded && !range.contains(&value) {
        return Err(format!(
            "`{name}` runs from {} to {}, so it cannot be {value}",
            range.start(),
            range.end()
        ));
    }
    if param.is_logarithmic && value <= 0.0 {
        return Err(format!("`{name}` is logarithmic, so it must be above 0"));
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use cugraft_scene::ParamKind;

    use super::*;

    #[test]
    fn a_number_is_taken_as_it_was_meant_or_refused() {
        let name = "gain".into();
        let real = Param {
            name,
            kind: ParamKind::Real,
            default: 1.0,
            range: 0.0..=2.0,
            is_logarithmic: false,
            choices: vec![],
        };
        for (text, value) in [("1,5", 1.5), (" 0,125 ", 0.125), ("−3", -3.0), ("2,5e3", 2500.0), ("40", 40.0)]
        {
            assert_eq!(parse(text, &real, false), Ok(value), "{text}");
        }
        for text in ["1,000", "1,000,000", "1,000.5", "1 2", "2x", "", "nan", "1e999"] {
            assert!(parse(text, &real, false).is_err(), "{text}");
        }
        assert!(parse("40", &real, true).is_err_and(|why| why.contains("from 0 to 2")));
        assert!(parse("1.5", &Param { kind: ParamKind::Whole, ..real }, false).is_err());
    }
}
