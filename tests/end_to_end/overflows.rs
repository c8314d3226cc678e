//! An integer sum or a sort gives the right result, by 128-bit arithmetic, or an error that names its step.

use cugraft::{Backend, Result, Session};

use crate::{
    register,
    support::{ANY_DRAW, Suite, assert_contains, options, scene_from, values},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        a_sum_is_exact_or_fails,
        a_key_with_too_many_bits_fails,
        only_a_whole_frame_raises_an_alarm,
    );
}

const SOURCE: &str = "
    template <class T> __global__ void put(T* to, long long bits) { *to = T(bits); }
    __global__ void alternate(int* values, unsigned* wanted, int room) {
        *wanted = 4;
        for (int i = 0; i < min(4, room); ++i) values[i] = i < 2 ? 2000000000 : -2000000000;
    }";

fn run(backend: Backend, toml: &str) -> Result<Session> {
    let mut session = Session::new(
        &scene_from(&format!("{ANY_DRAW}{toml}"), SOURCE),
        &options(backend).resolution(16, 16),
    )?;
    (0..3).try_for_each(|_| session.step())?;
    session.finish().map(|()| session)
}

/// Runs `step` on `v`, which has these values in three tiles, the last at its end, and zeros besides.
fn run_on(backend: Backend, [kind, total]: [&str; 2], given: [i128; 3], step: &str) -> Result<Session> {
    let put = |(at, value): (&u32, i128)| {
        let (high, low) = (value as i64 >> 32, value as u32);
        format!(
            "{{ kernel = 'put<{kind}>', threads = 1, args = ['v + {at}', '{high} * 0x100000000 + {low}'] }}"
        )
    };
    let puts = Vec::from_iter([17, 5000, 8999].iter().zip(given).map(put)).join(", ");
    let toml = format!(
        "buffers.v = {{ type = '{kind}', count = 9000 }}
         buffers.sums = {{ type = '{kind}', count = 9000 }}
         buffers.total = {{ type = '{total}', count = 1 }}
         steps = [{puts},\n{{ {step} }}]"
    );
    run(backend, &toml)
}

fn last(session: &mut Session, name: &str, kind: &str) -> i128 {
    match kind {
        "int" => values::<i32>(session, name).pop().map(i128::from),
        "unsigned" => values::<u32>(session, name).pop().map(i128::from),
        "long long" => values::<i64>(session, name).pop().map(i128::from),
        _ => values::<u64>(session, name).pop().map(i128::from),
    }
    .unwrap()
}

fn a_sum_is_exact_or_fails(backend: Backend) {
    const REDUCE: &str = "use = 'reduce', values = 'v', op = 'sum', to = 'total'";
    for (kind, least, most) in [
        ("int", i128::from(i32::MIN), i128::from(i32::MAX)),
        ("unsigned", 0, u32::MAX.into()),
        ("long long", i64::MIN.into(), i64::MAX.into()),
        ("unsigned long long", 0, u64::MAX.into()),
    ] {
        let mut cases = vec![[most - 2, 1, 1], [most - 1, 1, 1], [most, most, most]];
        cases.extend([[least, -1, 0], [most, most, least]].into_iter().filter(|_| least < 0));
        for given in cases {
            let (two, three) = (given[0] + given[1], given.iter().sum());
            for (step, buffer, needed) in [
                (REDUCE, "total", &[three][..]),
                ("use = 'scan', values = 'v', to = 'sums'", "sums", &[two]),
                ("use = 'scan', values = 'v', to = 'sums', total = 'total'", "total", &[three, two]),
            ] {
                let result = run_on(backend, [kind; 2], given, step);
                if needed.iter().all(|sum| (least..=most).contains(sum)) {
                    assert_eq!(last(&mut result.unwrap(), buffer, kind), needed[0], "{step} of {given:?}");
                } else {
                    let error = result.err().unwrap_or_else(|| panic!("{step} of {given:?}")).to_string();
                    assert_contains(&error, &["overflows", "scene.toml:8", step]);
                }
            }
        }
    }
    let mut wide = run_on(backend, ["int", "long long"], [-2_000_000_000; 3], REDUCE).unwrap();
    assert_eq!(last(&mut wide, "total", "long long"), -6_000_000_000);
}

fn a_key_with_too_many_bits_fails(backend: Backend) {
    for (kind, bits) in [("unsigned", 5), ("unsigned long long", 40)] {
        let step = format!("use = 'sort', keys = 'v', bits = {bits}");
        let sort = |key| run_on(backend, [kind; 2], [1, key, 2], &step);
        assert_eq!(last(&mut sort((1 << bits) - 1).unwrap(), "v", kind), (1 << bits) - 1);
        assert_contains(&sort(1 << bits).err().unwrap().to_string(), &["`sort`", "a key in `v` has more"]);
    }
}

/// The sum of all four values is 0, and that of the first two does not fit.
fn only_a_whole_frame_raises_an_alarm(backend: Backend) {
    let scene = |kept: &str, table: &str| {
        format!(
            "sizes.room = {{ default = 2, grows_to = 'wanted' }}
             buffers.v = {{ type = 'int', count = 'room' }}
             buffers.wanted = {{ type = 'uint', count = 1 }}
             buffers.total = {{ type = 'int', count = 1 }}
             [[steps]]\nkernel = 'alternate'\nthreads = 1\nargs = ['v', 'wanted', '{kept}']
             [[{table}]]\nuse = 'reduce'\nvalues = 'v'\nop = 'sum'\nto = 'total'"
        )
    };
    for table in ["steps", "post"] {
        let total = |kept| -> Result<_> {
            let mut session = Session::new(
                &scene_from(&format!("{ANY_DRAW}{}", scene(kept, table)), SOURCE),
                &options(backend).resolution(16, 16),
            )?;
            (0..3).try_for_each(|_| session.draw())?;
            session.capture()?;
            Ok(values::<i32>(&mut session, "total"))
        };
        assert_eq!(total("room").unwrap(), [0]);
        assert_contains(&total("2").unwrap_err().to_string(), &["`reduce` overflows"]);
    }
}
