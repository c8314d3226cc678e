//! Volumes and splats in scene files, against formulas and against the same objects in a program.

use std::{fs, path::Path};

use cugraft::{Backend, Camera, Raster, Scene, Session, Source, Splats, Volume};

use crate::{
    register,
    support::{
        Suite, assert_contains, drawn_by, folder_with,
        image::Image,
        process::{cugraft, expect},
        scene_from, values,
    },
};

pub fn add(suite: &mut Suite) {
    for raster in [Raster::Compute, Raster::Cuda] {
        let name = |test: &str| format!("scene_media::{test}::{raster:?}").to_lowercase();
        suite.on_each_backend(&name("a_volume_absorbs_as_its_sliders_say"), &[], move |backend| {
            a_volume_absorbs_as_its_sliders_say(backend, raster)
        });
        suite.on_each_backend(&name("splats_look_as_a_programs_do"), &[], move |backend| {
            splats_look_as_a_programs_do(backend, raster)
        });
    }
    register!(suite.on_each_backend(&[]):
        volumes_look_as_a_programs_do_wherever_they_are,
        a_second_field_colours_a_surface,
    );
    register!(suite.test(&[]): files_open_with_their_own_way_up, a_wrong_key_is_shown_where_it_is);
}

const BLACK: &str = "sky = { kind = 'studio', background = '#000000' }\n";
const EYE: [f64; 3] = [2.0, 2.5, 4.0];
const SIZE: [usize; 3] = [7, 5, 6];

fn start(scene: &Scene, backend: Backend, raster: Raster) -> Session {
    Session::new(scene, &drawn_by(backend, raster).resolution(96, 64)).unwrap()
}

/// The picture of a scene in `folder`, seen from [`EYE`] after both are moved by `offset` along each axis.
fn picture_of(folder: &Path, text: &str, offset: f64, backend: Backend, raster: Raster) -> Image {
    let camera =
        format!("camera = {{ position = {:?}, target = {:?} }}", EYE.map(|it| it + offset), [offset; 3]);
    let scene = Scene::from_text(folder.join("scene.toml"), &format!("{BLACK}{camera}\n{text}")).unwrap();
    let mut session = start(&scene, backend, raster);
    let picture = session.capture().unwrap();
    session.close().unwrap();
    picture.into()
}

fn program(backend: Backend, raster: Raster) -> Session {
    let mut session = Session::empty(&drawn_by(backend, raster).resolution(96, 64)).unwrap();
    session.set_camera(Some(Camera::look_at(EYE, [0.0; 3]))).unwrap();
    session.set_background(Some([0.0; 3])).unwrap();
    session
}

#[track_caller]
fn assert_alike(picture: &Image, wanted: &Image, what: &str) {
    let shown = wanted.pixels.iter().filter(|pixel| pixel.iter().any(|&it| it > 24)).count();
    let difference = picture.difference(wanted);
    assert!(
        shown > 200 && difference.mean < 0.1 && difference.strong < 3,
        "{what}: {difference:?} of {shown}"
    );
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape})}}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// A NIfTI-1 file of bytes, with x fastest, and the first three rows of its pose.
fn nifti(bytes: &[u8], pose: [[f32; 4]; 3]) -> Vec<u8> {
    let mut file = vec![0; 352];
    let mut put = |at: usize, bytes: &[u8]| file[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, &348i32.to_le_bytes());
    put(40, bytemuck::cast_slice(&[3, SIZE[0], SIZE[1], SIZE[2], 1, 1, 1, 1].map(|it| it as i16)));
    put(70, bytemuck::cast_slice(&[2i16, 8]));
    put(76, bytemuck::cast_slice(&[1f32; 8]));
    put(108, &352f32.to_le_bytes());
    put(254, &1i16.to_le_bytes());
    put(280, bytemuck::cast_slice(&pose));
    put(344, b"n+1\0");
    [&file, bytes].concat()
}

/// No turn or mirror leaves it the same.
fn sample([x, y, z]: [usize; 3]) -> u8 {
    ((3 * x + 5 * y * y + 11 * x * z + z) % 17) as u8
}

fn samples(is_x_fastest: bool) -> Vec<u8> {
    let [nx, ny, nz] = SIZE;
    let at = |i| {
        if is_x_fastest { [i % nx, i / nx % ny, i / nx / ny] } else { [i / nz / ny, i / nz % ny, i % nz] }
    };
    (0..nx * ny * nz).map(at).map(sample).collect()
}

/// Beer and Lambert's law, through a slab that is 0.5 thick and three quarters of the way up its range.
fn a_volume_absorbs_as_its_sliders_say(backend: Backend, raster: Raster) {
    let text = "params = { density = 2.0, knee = 0.5, top = 1.0 }
        buffers.field = { type = 'ushort', count = 24 }
        steps = [{ fill = 'field', value = 30 }]
        camera = { position = [0, 0, 5], orthographic = 1 }
        [draw]
        primitive = 'volume'
        size = [4, 3, 2]
        bounds = [[-2, -2, 0], [2, 2, '1 / 2']]
        scalars = 'field'
        range = [0, 40]
        colour = [1, 1, 1]
        density = 'density'
        opacity_curve = [['knee', 0], [1, 'top']]";
    let mut session =
        start(&Scene::from_text("slab.toml", &format!("{BLACK}{text}")).unwrap(), backend, raster);
    for (density, knee, top) in [(2.0, 0.5, 1.0), (3.5, 0.0, 1.0), (3.5, 0.25, 0.3)] {
        for (name, value) in [("density", density), ("knee", knee), ("top", top)] {
            session.set_param(name, value).unwrap();
        }
        let light = 1.0 - f64::exp(-density * 0.5 * top * (0.75 - knee) / (1.0 - knee));
        let wanted = 255.0 * (1.055 * light.powf(1.0 / 2.4) - 0.055);
        let picture = session.capture().unwrap().rgb().to_vec();
        assert!(
            picture.iter().all(|&it| (f64::from(it) - wanted).abs() < 1.0),
            "{} for {wanted}",
            picture[0]
        );
    }
    assert_contains(&session.export().unwrap_err().to_string(), &["volumes are not saved"]);
    session.close().unwrap();
}

fn volumes_look_as_a_programs_do_wherever_they_are(backend: Backend) {
    const FAR: f64 = 1e8 + 0.3;
    let (raster, folder) = (Raster::Compute, folder_with(&[]));
    let write = |name: &str, bytes: Vec<u8>| fs::write(folder.path().join(name), bytes).unwrap();
    let raised = |order| Vec::from_iter(samples(order).into_iter().map(|it| 1e12 + f64::from(it)));
    let colours =
        Vec::from_iter(samples(false).into_iter().flat_map(|it| [15 * it, 200, 255 - 15 * it, 9 * it]));
    write("doubles.npy", npy("<f8", "7, 5, 6", bytemuck::cast_slice(&raised(false))));
    write("flat.npy", npy("<f8", "210,", bytemuck::cast_slice(&raised(true))));
    write("colours.npy", npy("|u1", "7, 5, 6, 4", &colours));
    write("pose.npy", npy("<f8", "1, 3", bytemuck::cast_slice(&[-2.0 * FAR; 3])));
    let pose = [[0.0, 0.5, 0.0, -1.0], [0.25, 0.0, 0.1, -1.0], [0.0, 0.0, 0.4, -1.0]];
    write("posed.nii", nifti(&samples(true), pose));

    let mut session = program(backend, raster);
    let mut drawn = |volume: Volume| {
        session.insert("volume", volume).unwrap();
        Image::from(session.render().unwrap())
    };
    let bytes = samples(false);
    let field = || Volume::new(Source::from(&bytes[..]).reshaped(&SIZE).unwrap());
    let plain = drawn(field().bounds(&[-1.0; 3], &[1.0, 0.5, 1.0]).density(3));
    let sliced = drawn(field().slice_x(0.25).slice_z(0.5));
    let blocky = drawn(field().smooth(false));
    let coloured = drawn(Volume::new(Source::from(&colours[..]).reshaped(&[7, 5, 6, 4]).unwrap()));
    let matrix = [[pose[0], pose[1], pose[2], [0.0, 0.0, 0.0, 1.0]]];
    let matrix = Source::from(matrix.as_flattened().as_flattened()).reshaped(&[1, 4, 4]).unwrap();
    let posed = drawn(field().bounds(&[0.0; 3], &[6.0, 4.0, 5.0]).poses(matrix));
    session.close().unwrap();

    let bounds =
        |at: f64| format!("bounds = {:?}, density = 3", [[at - 1.0; 3], [at + 1.0, at + 0.5, at + 1.0]]);
    let file = |name: &str, keys: &str| format!("volumes.v = '{name}'\ndraw = {{ volume = 'v', {keys} }}");
    let of_buffer = format!(
        "buffers.field = {{ type = 'double', file = 'flat.npy' }}
         buffers.pose = {{ type = 'double3', file = 'pose.npy' }}
         draw = {{ primitive = 'volume', size = {SIZE:?}, scalars = 'field', legend = false, poses = 'pose', {} }}",
        bounds(FAR)
    );
    for (text, offset, wanted) in [
        (file("doubles.npy", &format!("legend = false, {}", bounds(FAR))), FAR, &plain),
        (of_buffer, -FAR, &plain),
        (file("doubles.npy", "legend = false, slice_x = '1 / 4', slice_z = 'frame + 0.5'"), 0.0, &sliced),
        (file("doubles.npy", "legend = false, filter = 'point'"), 0.0, &blocky),
        (file("colours.npy", "lit = false"), 0.0, &coloured),
        (file("posed.nii", "legend = false"), 0.0, &posed),
    ] {
        assert_alike(&picture_of(folder.path(), &text, offset, backend, raster), wanted, &text);
    }
}

fn splats_look_as_a_programs_do(backend: Backend, raster: Raster) {
    const FAR: f64 = 1e8 + 0.3;
    let means = [[0.0f32, 0.0, 0.0], [0.5, 0.25, 0.5], [-0.75, 0.5, 0.0], [0.0, 0.5, 1.0]];
    let quaternions = [[1f32, 0.0, 0.0, 0.0], [2.0, 1.0, 0.0, 1.0], [0.5, 0.0, -1.0, 0.25], [1.0; 4]];
    let scales = [[0.4f32, 0.05, 0.1], [0.05, 0.3, 0.1], [0.3, 0.1, 0.05], [0.3; 3]];
    let opacities = [0.9f32, 0.6, 0.8, 1.0];
    let harmonics = Vec::from_iter((0..48).map(|i| (i * 7 % 11) as f32 / 5.0 - 0.8));
    let mut session = program(backend, raster);
    let splats = Splats::new(&means[..3], &quaternions[..3], &scales[..3], &opacities[..3]);
    session
        .insert(
            "splats",
            splats.harmonics(Source::from(&harmonics[..36]).reshaped(&[3, 4, 3]).unwrap()).scale(1.5),
        )
        .unwrap();
    let wanted = Image::from(session.render().unwrap());
    session.close().unwrap();

    let folder = folder_with(&[]);
    let far = means.map(|mean| mean.map(|it| f64::from(it) + FAR));
    let mut text = String::from(
        "params.scale = 1.5
         steps = [{ fill = 'alive', value = 3 }]
         buffers.alive = { type = 'uint', count = 1 }
         draw = { primitive = 'splats', positions = 'p', quaternions = 'q', scales = 's', opacities = 'o', \
                  harmonics = 'h', scale = 'scale', count = 'alive' }\n",
    );
    for (name, kind, bytes) in [
        ("p", "double3", bytemuck::cast_slice::<_, u8>(&far)),
        ("q", "float4", bytemuck::cast_slice(&quaternions)),
        ("s", "float3", bytemuck::cast_slice(&scales)),
        ("o", "float", bytemuck::cast_slice(&opacities)),
        ("h", "float3", bytemuck::cast_slice(&harmonics)),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
        text += &format!("buffers.{name} = {{ type = '{kind}', file = '{name}', skip = 0 }}\n");
    }
    assert_alike(&picture_of(folder.path(), &text, FAR, backend, raster), &wanted, "splats");
}

/// A field that is linear in space has the same formula at each vertex.
fn a_second_field_colours_a_surface(backend: Backend) {
    let text = "buffers = { ball = { type = 'float', count = 4096 }, slope = { type = 'float', count = 4096 } }
        steps = [
            { kernel = 'fill', threads = 4096, args = ['ball', 'slope'] },
            { use = 'marching_cubes', field = 'ball', scalars = 'slope', size = 16, low = 0, high = 15, room = 64, as = 's' },
        ]
        draw = { mesh = 's', map = ['#000000', '#ffffff'] }";
    let source = "__global__ void fill(float* ball, float* slope) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % 16, y = i / 16 % 16, z = i / 256;
        ball[i] = (x - 7) * (x - 7) + (y - 8) * (y - 8) + (z - 7) * (z - 7) - 30.5f;
        slope[i] = x + 2 * y - 4 * z;
    }";
    let mut session = start(&scene_from(text, source), backend, Raster::Compute);
    let mesh = session.export().unwrap();
    let scalars = values::<f32>(&mut session, "s.scalars");
    assert!(mesh.positions.len() > 400);
    for (&[x, y, z], scalar) in mesh.positions.iter().zip(&scalars) {
        assert!((x + 2.0 * y - 4.0 * z - scalar).abs() < 1e-3, "{scalar} at {x}, {y}, {z}");
    }
    let mut by_scalar = Vec::from_iter(scalars.iter().zip(mesh.colours.unwrap()));
    by_scalar.sort_by(|a, b| a.0.total_cmp(b.0));
    assert!(by_scalar[0].1[0] < 8 && by_scalar[by_scalar.len() - 1].1[0] > 247, "the draw must take them");
    session.close().unwrap();
}

fn files_open_with_their_own_way_up() {
    let splat = |y: f32, colour: [u8; 4]| {
        [bytemuck::cast_slice(&[0.0, y, y, 0.3, 0.1, 0.2]), &colour[..], &[250, 128, 150, 128]].concat()
    };
    let folder = folder_with(&[
        (
            "scan.toml",
            "meshes.m = 'scan.splat'\nsky = 'studio'\nup = '-y'\ndraw = { primitive = 'splats', \
          positions = 'm.positions', quaternions = 'm.quaternions', scales = 'm.scales', opacities = 'm.opacities', \
          colours = 'm.colours' }",
        ),
        ("head.toml", "volumes.field = 'head.nii'\nsky = 'studio'\nup = 'z'\ndraw.volume = 'field'"),
        (
            "centres.toml",
            "meshes.m = 'scan.splat'\ndraw = [{ mesh = 'm', primitive = 'points' }, { mesh = 'm', width = 3 }]",
        ),
    ]);
    let write = |name: &str, bytes: Vec<u8>| fs::write(folder.path().join(name), bytes).unwrap();
    write("scan.splat", [splat(-0.5, [255, 0, 0, 255]), splat(0.5, [0, 90, 255, 200])].concat());
    write(
        "head.nii",
        nifti(&samples(true), [[1.0, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 3.0, 0.0]]),
    );
    write("points.npy", npy("|u1", "70, 3", &samples(true)));
    let run = |status, arguments: &str| {
        expect(status, &mut cugraft(folder.path(), &format!("{arguments} --backend cpu")))
    };
    let picture = |scene: &str| {
        run(0, &format!("capture {scene} --resolution 96x64 --out x.png"));
        Image::load(&folder.path().join("x.png"))
    };
    for (file, scene) in [("scan.splat", "scan.toml"), ("head.nii", "head.toml")] {
        assert_alike(&picture(file), &picture(scene), file);
    }
    assert_contains(&run(1, "export scan.splat --out x.ply").stderr, &["splats are not saved"]);
    assert_contains(&run(1, "check points.npy").stderr, &["[70, 3], as of points", ".xyz"]);
    let centres = Scene::load(folder.path().join("centres.toml")).unwrap();
    let colours = start(&centres, Backend::Cpu, Raster::Compute).export().unwrap().colours.unwrap();
    assert!(colours == [[255, 0, 0], [0, 90, 255]].repeat(2));
}

fn a_wrong_key_is_shown_where_it_is() {
    const VOLUME: &str = "primitive = 'volume'\nsize = [2, 2, 2]\nscalars = 'f'";
    const SPLATS: &str =
        "primitive = 'splats'\npositions = 'p'\nquaternions = 'q'\nscales = 'p'\nopacities = 'f'";
    let folder = folder_with(&[]);
    for (draw, line, cause) in [
        (VOLUME, "roughness = 1", "`roughness` does not go with a volume"),
        (VOLUME, "low = [0, 0, 0]", "`bounds` has its two corners"),
        (VOLUME, "bounds = [[0, 0, 0], [1, -1, 1]]", "lowest corner first"),
        (VOLUME, "bounds = [0, 1]", "two corners of 3 numbers"),
        (VOLUME, "opacity_curve = [[0.5, 0], [0.25, 1]]", "in order"),
        (VOLUME, "mode = 'maximun'", "did you mean `maximum`?"),
        (&format!("{VOLUME}\nslice_x = 0.5"), "density = 1", "does not go with slices"),
        (&format!("{VOLUME}\ncolor = '#ffffff'"), "map = 'gray'", "`colour` or `map`, not both"),
        ("primitive = 'volume'\nscalars = 'f'", "size = [2, 2]", "size = [x, y, z]"),
        ("primitive = 'volume'\nsize = [2, 2, 3]", "scalars = 'f'", "12 samples, but buffer `f` holds 8"),
        ("", "volume = 'f'", "[volumes] has no `f`"),
        (SPLATS, "lit = true", "`lit` does not go with splats"),
        (SPLATS, "harmonics = 'h'", "1, 4, 9 or 16 harmonics"),
        (&format!("{SPLATS}\nharmonics = 'p'"), "colours = 'p'", "not both"),
        ("primitive = 'points'\npositions = 'p'", "scales = 'p'", "only for `splats`"),
    ] {
        let text = format!(
            "steps = []\n[buffers]\nf = {{ type = 'float', count = 8 }}\np = {{ type = 'float3', count = 8 }}\n\
             q = {{ type = 'float4', count = 8 }}\nh = {{ type = 'float3', count = 16 }}\n[draw]\n{draw}\n{line}"
        );
        fs::write(folder.path().join("s.toml"), &text).unwrap();
        let message = expect(1, &mut cugraft(folder.path(), "check s.toml --backend cpu")).stderr;
        assert_contains(&message, &[cause, &format!("s.toml:{}:", text.lines().count())]);
    }
}
