//! Positions, indices and counts that a kernel has got wrong. Each mistake has a test for each rasteriser, so that a
//! driver's trouble with one shows by itself.

use cugraft::{Backend, Raster, Scene, Session};

use crate::{
    register,
    support::{
        ALL_RASTERS, CHANCE, Need, Suite, after, assert_contains, drawn_by, image::Image, options, scene_from,
    },
};

/// What the kernel makes of each draw.
#[derive(Clone, Copy, PartialEq)]
enum Made {
    FirstShape,
    AllShapes,
    /// Every shape but the first has one.
    WildPositions,
    /// Likewise.
    WildIndices,
    WildCount,
}

pub fn add(suite: &mut Suite) {
    use Made::{AllShapes, FirstShape, WildCount, WildIndices, WildPositions};
    for raster in ALL_RASTERS {
        let needs: &[_] = if raster != Raster::Compute { &[Need::SpareGpu] } else { &[] };
        for (name, made) in [
            ("positions_that_are_not_finite_are_left_out", [FirstShape, AllShapes, WildPositions]),
            ("indices_past_the_vertices_are_left_out", [FirstShape, AllShapes, WildIndices]),
            ("a_count_past_the_buffer_is_clamped", [AllShapes, FirstShape, WildCount]),
        ] {
            let name = format!("wild::{raster:?}::{name}").to_lowercase();
            suite.on_each_backend(&name, needs, move |backend| compare(backend, raster, made));
        }
    }
    register!(suite.on_each_backend(&[]): an_export_refuses_a_count_past_the_buffer);
}

/// Each kind of draw has 600 vertices of its own all round the camera, with its first shape in full view.
fn scene(made: Made, lens: &str) -> Scene {
    let source = "enum { FIRST_SHAPE, ALL_SHAPES, WILD_POSITIONS, WILD_INDICES, WILD_COUNT };
        __global__ void make(float3* p, unsigned* indices, unsigned* count, int draw, int corners, int made) {
            const unsigned i = threadIdx.x, own = 600 * draw + i;
            const bool is_grid = corners == 4, is_first = i < corners;
            p[i] = is_first ? make_float3(draw - 2.8f + 0.6f * (i % 2), 0.6f * (i / 2), -4)
                            : make_float3(3 * chance(own, 0), 2 * chance(own, 1), 3 * chance(own, 2) - 2);
            indices[i] = i;
            if (i == 0) *count = made == FIRST_SHAPE ? 1 : made == WILD_COUNT ? 0xffffffffu : 600 / corners;
            // A corner of each later shape, in turn. For a grid, every other row.
            if (is_first || (is_grid ? i / 2 % 2 : i % corners != i / corners % corners)) return;
            const float odd[] = {NAN, INFINITY, -INFINITY};
            const unsigned past[] = {600, 601, 1u << 24, 4000000000u, 0xffffffffu};
            if (made == WILD_POSITIONS) (i % 7 < 2 ? p[i].x : i % 7 < 4 ? p[i].y : p[i].z) = odd[i / 7 % 3];
            if (made == WILD_INDICES) indices[i] = past[i % 5];
        }";
    // A grid has no indices and no count. It is given normals, since its own would follow the wild row.
    let rows = if [Made::FirstShape, Made::WildIndices].contains(&made) { 2 } else { 300 };
    let kinds = [
        (3, "'triangles', COUNTED"),
        (2, "'lines', width = 9, COUNTED"),
        (1, "'points', width = 30, COUNTED"),
        (1, "'points', width = 30, additive = true, colour = [900, 0, 0], COUNTED"),
        (1, "'spheres', radius = 0.1, COUNTED"),
        (4, &format!("'grid', size = [2, {rows}], normals = 'zeros'")),
    ];
    let (mut buffers, mut steps, mut draws) = (String::new(), String::new(), String::new());
    for (k, (corners, kind)) in kinds.into_iter().enumerate() {
        for (name, element, count) in [("p", "float3", 600), ("i", "uint", 600), ("c", "uint", 1)] {
            buffers += &format!("buffers.{name}{k} = {{ type = '{element}', count = {count} }}\n");
        }
        let args = format!("['p{k}', 'i{k}', 'c{k}', {k}, {corners}, {}]", made as u8);
        steps += &format!("{{ kernel = 'make', blocks = 1, block = 600, args = {args} }},");
        let kind = kind.replace("COUNTED", &format!("indices = 'i{k}', count = 'c{k}'"));
        // Colours by height would follow a grid's finite vertices, even those in no whole cell.
        let colour = if kind.contains("colour") { "" } else { ", colour = '#ffaa55'" };
        draws += &format!("{{ positions = 'p{k}', primitive = {kind}{colour} }},");
    }
    let toml = format!(
        "{buffers}buffers.zeros = {{ type = 'float3', count = 600 }}\nsteps = [{steps}]\ndraw = [{draws}]
         camera = {{ position = [0, 0, 0], target = [0, 0, -4], {lens} }}\nsky = 'studio'"
    );
    scene_from(&toml, &[CHANCE, source].concat())
}

/// The wild picture comes last, so that a driver has first shown that it can draw.
fn compare(backend: Backend, raster: Raster, made: [Made; 3]) {
    let options = drawn_by(backend, raster).resolution(320, 180);
    for lens in ["fov = 90", "orthographic = 5"] {
        let [right, other, wild] =
            made.map(|made| Image::from(after(1, &scene(made, lens), &options, Session::capture)));
        assert!(!right.difference(&other).is_tolerable(), "the later shapes are out of view");
        assert!(wild == right, "{lens}: {:?}", wild.difference(&right));
    }
}

fn an_export_refuses_a_count_past_the_buffer(backend: Backend) {
    let mut session = Session::new(&scene(Made::WildCount, "fov = 90"), &options(backend)).unwrap();
    assert_contains(&session.export().map(drop).unwrap_err().to_string(), &["4294967295"]);
}
