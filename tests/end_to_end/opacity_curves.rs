//! The overlay's editor of opacity curves, and the histograms under it.

use std::fs;

use cugraft::{Backend, Raster, Session, Source, Volume};
use cugraft_render::histograms::{Histogram, HistogramRequest};
use cugraft_session::SessionInternals;

use crate::{
    register,
    support::{
        Need, Suite, after, drawn_by, folder_with, image::Image, options, process::cugraft, scene_from,
        xvfb::Xvfb,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): a_histogram_counts_its_own_volumes_values);
    register!(suite.test(&[Need::Xvfb]): a_draws_edit_lasts_until_the_files_curve_changes);
}

/// What the next frame makes, if it is asked for these. Each one's ticket is its place.
fn histograms(session: &mut Session, names: &[&str]) -> Vec<Histogram> {
    let requests = (0..).zip(names).map(|(ticket, &name)| HistogramRequest { name: name.into(), ticket });
    session.frames_mut().renderer.histograms.requests = requests.collect();
    session.draw().unwrap();
    session.finish().unwrap();
    let frames = session.frames_mut();
    frames.renderer.histograms.take(frames.ring.finished_frames())
}

fn a_histogram_counts_its_own_volumes_values(backend: Backend) {
    // Doubles far from 0. Bin `k` has `k % 7` of them, and the rest are NaN or outside the range.
    let mut few =
        Vec::from_iter((0..128u8).flat_map(|bin| vec![1e9 + f64::from(bin) + 0.5; usize::from(bin % 7)]));
    few.extend([f64::NAN, 1e9 - 1.0, 1e9 + 129.0].iter().cycle().take(9 * 10 * 11 - few.len()));
    // Too many to count. Only every second one along z has a value, which rises along x from -3 to 28.
    let value = |index: u32| if index % 2 == 1 { (index / (128 * 128)) as f32 - 3.0 } else { f32::NAN };
    let many = Vec::from_iter((0..32 * 128 * 128).map(value));
    for raster in [Raster::Compute, Raster::Cuda] {
        let mut session = Session::empty(&drawn_by(backend, raster).resolution(32, 32)).unwrap();
        let few = Source::from(&few).reshaped(&[9, 10, 11]).unwrap();
        session.insert("few", Volume::new(few).range(1e9, 1e9 + 128.0)).unwrap();
        session.insert("many", Volume::new(Source::from(&many).reshaped(&[32, 128, 128]).unwrap())).unwrap();

        let [many, few] = histograms(&mut session, &["many", "absent", "few"]).try_into().unwrap();
        assert_eq!((few.ticket, few.range), (2, Some([1e9, 1e9 + 128.0])));
        assert_eq!(few.counts, std::array::from_fn(|bin| bin as u32 % 7));
        assert_eq!((many.ticket, many.range), (0, Some([-3.0, 28.0])));
        let filled = Vec::from_iter((0..32).map(|plane| (plane * 128 / 31).min(127)));
        for (bin, &count) in many.counts.iter().enumerate() {
            // Half of a plane's samples are looked at, and half of those are NaN.
            let wanted = if filled.contains(&bin) { 3800..4400 } else { 0..1 };
            assert!(wanted.contains(&count), "{raster:?} has {count} in bin {bin}");
        }

        session.set_visible("many", false).unwrap();
        assert_eq!(histograms(&mut session, &["many", "absent", "few"]), [few]);
        assert_eq!(histograms(&mut session, &[]), []);
    }
}

/// The first curve is bound afresh in each frame.
fn a_draws_edit_lasts_until_the_files_curve_changes() {
    let source = "__global__ void ramp(float* v) { v[threadIdx.x] = threadIdx.x; }";
    let toml = |curve: &str| {
        format!(
            "buffers.v = {{ type = 'float', count = 64 }}
             steps = {{ kernel = 'ramp', blocks = 1, block = 64, args = ['v'] }}
             camera = {{ position = [3, 4, 12] }}
             draw = {{ primitive = 'volume', size = [4, 4, 4], scalars = 'v', opacity_curve = {curve} }}"
        )
    };
    let picture = |curve: &str| {
        let options = options(Backend::Auto).resolution(400, 300);
        Image::from(after(0, &scene_from(&toml(curve), source), &options, Session::capture))
    };
    let file = |curve: &str| format!("source = 'k.cu'\n{}", toml(curve));
    let first = file("[0, 'min(1, 1 + time)']");
    let (folder, x) = (folder_with(&[("s.toml", &first), ("k.cu", source)]), Xvfb::start());
    let (mut window, _) = x.open(&mut cugraft(folder.path(), "s.toml --resolution 400x300 --validate"));
    x.input("key space");
    window.hear("paused before", 1);
    // The chart runs from column 28 to 308, and from row 202 up to 118.
    x.input("mousemove 308 118 sleep 0.3 mousedown 1 mousemove 98 160 mouseup 1 mousemove 247 100 click 1");
    let edited = "[[0.0, 0.0], [0.25, 0.5]]";
    window.hear(&format!("opacity_curve = {edited}"), 1);
    x.input("key h");
    let wanted = picture(edited);
    window.wait_for("the edited curve", |_| x.shows(&wanted));
    fs::write(folder.path().join("s.toml"), format!("{first}\n# The same curve.")).unwrap();
    window.hear("reloaded in", 1);
    x.input("key p");
    window.hear("saved s-", 1);
    let saved = crate::support::names_in(folder.path()).into_iter().find(|name| name.ends_with(".png"));
    assert!(Image::load(&folder.path().join(saved.unwrap())) == wanted);
    fs::write(folder.path().join("s.toml"), file("[1, 0]")).unwrap();
    let wanted = picture("[1, 0]");
    window.wait_for("the file's new curve", |_| x.shows(&wanted));
    x.input("key q");
    window.succeed();
}
