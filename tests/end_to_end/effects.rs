//! Shadows, transparency, rods, clip planes, textures and annotations, as scene files and Rust ask for them. Python's tests
//! check their geometry.

use cugraft::{Arrows, Backend, Camera, ClipPlane, Lines, Mesh, Picture, Raster, Scene, Session, Up};
use cugraft_session::{SessionInternals, sight};

use crate::{
    register,
    support::{Suite, assert_contains, folder_with, image::Image, options, scene_from},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]): a_scene_and_a_program_draw_the_same_picture, a_texture_comes_from_a_file);
    register!(suite.on_each_backend(&[]): clip_sliders_reach_across_the_geometry, post_steps_leave_annotations_alone);
    register!(suite.test(&[]): a_scenes_mistakes_are_named);
}

const SOURCE: &str = "__global__ void place(float3* ends, float2* ways) {
    ends[0] = make_float3(-1, 0, 0), ends[1] = make_float3(1, 0.5f, 0);
    ways[0] = make_float2(0.25f, 0.75f), ways[1] = make_float2(-0.5f, 0.25f);
}";

const BUFFERS: &str = "
buffers = { ends = { type = 'float3', count = 2 }, ways = { type = 'float2', count = 2 } }
steps = [{ kernel = 'place', blocks = 1, block = 1, args = ['ends', 'ways'] }]
";

fn a_scene_and_a_program_draw_the_same_picture(backend: Backend) {
    let text = "
        sky = { kind = 'studio', background = 'transparent' }
        ground = true
        occlusion = true
        axes = ['east', 'up', 'south']
        title = 'Rods'
        params = { cut = { default = 5.0, min = -5.0, max = 5.0 } }
        clip = [{ point = ['cut', 0, 0], normal = [1, 0, 0] }]
        camera = { position = [0, 2, 5] }
        draw = [
            { primitive = 'lines', positions = 'ends', radius = 0.25, colour = '#ff0000', opacity = '1 / 2' },
            { primitive = 'arrows', positions = 'ends', vectors = 'ways', scale = 2, colour = '#0000ff', labels = ['u', 'v'] },
        ]";
    let options = options(backend).resolution(160, 120);
    let mut of_scene = Session::new(&scene_from(&format!("{text}{BUFFERS}"), SOURCE), &options).unwrap();
    let whole = of_scene.capture().unwrap();
    of_scene.set_param("cut", 0.5).unwrap();
    let cut = of_scene.capture().unwrap();

    let ends = [[-1.0f32, 0.0, 0.0], [1.0, 0.5, 0.0]];
    let mut session = Session::empty(&options).unwrap();
    session.insert("tube", Lines::paths(&ends).radius(0.25).colour([1.0, 0.0, 0.0]).opacity(0.5)).unwrap();
    let arrows = Arrows::new(&ends, &[[0.25f32, 0.75], [-0.5, 0.25]]).scale(2).colour([0.0, 0.0, 1.0]);
    session.insert("arrows", arrows.labels(["u", "v"])).unwrap();
    session.set_camera(Some(Camera::look_at([0.0, 2.0, 5.0], [0.0; 3]))).unwrap();
    session.set_ground(true);
    session.set_axes(Some(["east", "up", "south"]));
    session.set_title("Rods");
    session.set_transparent_background().unwrap();
    session.set_clip_planes(&[ClipPlane::new([0.5, 0.0, 0.0], [2.0, 0.0, 0.0])]).unwrap();
    let own = session.render().unwrap();

    let alphas =
        |picture: &cugraft::Picture| Vec::from_iter(picture.bgra().as_chunks::<4>().0.iter().map(|it| it[3]));
    let count =
        |picture, is_wanted: fn(u8) -> bool| alphas(picture).into_iter().filter(|&it| is_wanted(it)).count();
    assert!(cut.has_alpha() && own.has_alpha());
    assert!(count(&cut, |alpha| alpha == 0) > count(&whole, |alpha| alpha == 0) + 200);
    assert!(count(&cut, |alpha| alpha == 128) > 100 && count(&cut, |alpha| alpha == 255) > 50);
    assert!(alphas(&own).iter().zip(alphas(&cut)).all(|(own, other)| own.abs_diff(other) <= 2));
    Image::from(own).assert_like(&cut.into(), "effects");
}

fn clip_sliders_reach_across_the_geometry(backend: Backend) {
    let mut session = Session::empty(&options(backend).resolution(64, 48)).unwrap();
    session.set_up(Up::Z);
    session
        .insert(
            "hills",
            Mesh::heights(&[[0.0f32, 10.0], [30.0, 20.0]]).bounds(&[5e6, -40.0], &[5e6 + 200.0, 60.0]),
        )
        .unwrap();
    session.set_camera(Some(Camera::look_at([5e6, -300.0, 100.0], [5e6, 0.0, 0.0]))).unwrap();
    session.set_clip_planes(&[ClipPlane::new([0.0; 3], [0.0, 1.0, 0.0])]).unwrap();
    let mut sliders = session.frames().objects.sliders();
    for _ in 0..3 {
        sight::fit_clip_sliders(session.frames_mut(), &mut sliders);
        session.draw().unwrap();
        session.wait().unwrap();
    }
    assert_eq!(sliders.len(), 3);
    for (slider, [low, high]) in sliders.iter().zip([[5e6, 5e6 + 200.0], [-40.0, 60.0], [0.0, 30.0]]) {
        let spare = [low - slider.param.range.start(), slider.param.range.end() - high];
        assert!(spare.iter().all(|it| (0.0..0.1).contains(&(it / (high - low)))), "{:?}", slider.param);
    }
}

/// A step that makes every pixel the background's colour leaves just what is painted after it.
fn post_steps_leave_annotations_alone(backend: Backend) {
    let text = |more: &str| {
        format!(
            "title = 'After'
             sky = {{ kind = 'studio', background = '#ffffff' }}
             draw = {{ primitive = 'points', positions = 'ends', scalars = 'ways.x', labels = ['a', 'b'], opacity = 0 }}
             {more}{BUFFERS}"
        )
    };
    let source =
        format!("{SOURCE}__global__ void wipe(float4* p) {{ p += blockIdx.x; p->x = p->y = p->z = 1; }}");
    let wiping = "post = { kernel = 'wipe', blocks = '160 * 120', block = 1, args = ['picture'] }";
    for raster in [Raster::Compute, Raster::Cuda] {
        let [plain, wiped] = ["", wiping].map(|post| {
            let options =
                options(backend).resolution(160, 120).raster(raster).validate(raster != Raster::Cuda);
            let mut session = Session::new(&scene_from(&text(post), &source), &options).unwrap();
            session.draw().unwrap();
            session.draw().unwrap();
            Image::from(session.capture().unwrap())
        });
        assert!(plain.pixels.iter().filter(|pixel| pixel[0] < 100 && pixel[0] == pixel[2]).count() > 150);
        let is_near = |(a, b): (&u8, &u8)| a.abs_diff(*b) <= 1;
        assert!(
            plain.pixels.as_flattened().iter().zip(wiped.pixels.as_flattened()).all(is_near),
            "{raster:?}"
        );
    }
}

fn a_texture_comes_from_a_file(backend: Backend) {
    let text = "
        source = 's.cu'
        camera = { position = [0, 0, 1], fov = 90 }
        buffers.corners = { type = 'float2', count = 4 }
        buffers.uv = { type = 'float2', count = 4 }
        buffers.wood = { type = 'uchar4', file = 'wood.png' }
        steps = [{ kernel = 'place', blocks = 1, block = 4, args = ['corners', 'uv'] }]
        draw = { primitive = 'grid', size = [2, 2], positions = 'corners', uv = 'uv', texture = 'wood', lit = false }";
    let source = "__global__ void place(float2* corners, float2* uv) {
        int i = threadIdx.x;
        uv[i] = make_float2(i % 2, i / 2), corners[i] = make_float2(i % 2 * 4 - 2, i / 2 * 2 - 1);
    }";
    let folder = folder_with(&[("s.toml", text), ("s.cu", source)]);
    let ramps = (0..32).flat_map(|row| (0..64).flat_map(move |column| [100 + 2 * column, 100 + 3 * row, 50]));
    let wood = Picture::from_rgb([64, 32], ramps.collect()).unwrap();
    wood.save(folder.path().join("wood.png")).unwrap();
    let options = options(backend).resolution(64, 32);
    let assert_is_wood =
        |it: Picture| assert!(it.rgb().iter().zip(wood.rgb()).all(|(a, b)| a.abs_diff(*b) <= 1));
    let scene = Scene::load(folder.path().join("s.toml")).unwrap();
    assert_is_wood(Session::new(&scene, &options).unwrap().capture().unwrap());

    let mut session = Session::empty(&options).unwrap();
    let mesh = Mesh::new(&[[-2.0f32, -1.0], [2.0, -1.0], [2.0, 1.0], [-2.0, 1.0]], &[[0u32, 1, 2, 3]]);
    let mesh = mesh.uv(&[[0.0f32, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]).lit(false);
    session.insert("", mesh.texture(&Picture::load(folder.path().join("wood.png")).unwrap())).unwrap();
    session.set_camera(Some(Camera::look_at([0.0, 0.0, 1.0], [0.0; 3]).with_fov(90.0))).unwrap();
    assert_is_wood(session.render().unwrap());
}

fn a_scenes_mistakes_are_named() {
    let points = "draw = { primitive = 'points', positions = 'ends' }";
    let mistakes = [
        ("draw = { primitive = 'arrows', positions = 'ends' }".into(), "arrows need `vectors`"),
        ("draw = { primitive = 'lines', positions = 'ends', radius = 1, width = 2 }".into(), "not both"),
        ("draw = { primitive = 'points', positions = 'ends', scale = 2 }".into(), "only `arrows`"),
        ("draw = { primitive = 'points', positions = 'ends', alpha = true }".into(), "`alpha` needs colours"),
        (format!("{points}\nclip = {{ point = [0, 0, 0], normal = [0, 0, 0] }}"), "must not be zeros"),
        (format!("{points}\nsky.background = 'transparent'\npost = {{ use = 'bloom' }}"), "does not go with"),
        (format!("{points}\n[camera]\nposition = [0, 0, 4]\nground = true"), "belongs to the whole scene"),
    ];
    for (text, words) in mistakes {
        let folder = folder_with(&[("s.toml", &format!("source = 's.cu'{BUFFERS}{text}")), ("s.cu", SOURCE)]);
        let opened = Scene::load(folder.path().join("s.toml"))
            .and_then(|it| Session::new(&it, &options(Backend::Cpu)));
        assert_contains(&opened.err().expect(words).to_string(), &[words]);
    }
}
