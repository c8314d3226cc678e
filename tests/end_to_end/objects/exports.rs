//! What each shape of array means, seen in exports.

use cugraft::{
    Backend, ColourMap, Image, Isosurface, Lines, Mesh, Number, Object, ObjectKind, Points, Properties,
    Source,
};

use super::support::*;
use crate::{
    register,
    support::{Suite, folder_with},
};

pub fn add(suite: &mut Suite) {
    register!(suite.on_each_backend(&[]):
        each_form_has_its_primitives,
        any_type_and_strides_give_the_same_points,
        colours_scale_by_their_type,
        the_number_of_colours_says_what_they_are_for,
        each_kind_of_pose_moves_its_copy,
        a_fields_axes_are_x_y_and_z,
        an_image_lies_in_its_bounds_with_its_first_row_on_top,
        a_file_becomes_an_object,
    );
}

fn red_to_blue() -> ColourMap {
    ColourMap::through(&[[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]).unwrap()
}

fn each_form_has_its_primitives(backend: Backend) {
    let session = &mut empty(backend);
    let points = export_of(session, Points::new(&[[1.0, 2.0], [3.0, 4.0]]));
    assert_eq!((points.positions, points.points), (vec![[1.0, 2.0, 0.0], [3.0, 4.0, 0.0]], vec![0, 1]));

    let faces: [Source; 3] = [(&HALVES).into(), HALVES.as_flattened().into(), (&[[0, 1, 2, 3]]).into()];
    for faces in faces {
        let mesh = export_of(session, Mesh::new(&SQUARE, faces));
        assert_eq!((mesh.positions, mesh.triangles), (SQUARE.to_vec(), HALVES.to_vec()));
    }

    let six = helix(6);
    let in_rows = || Source::from(&six).reshaped(&[2, 3, 3]).unwrap();
    assert_eq!(export_of(session, Lines::new(&six, &[[5, 0], [1, 3]])).lines, [[5, 0], [1, 3]]);
    assert_eq!(export_of(session, Lines::new(&six, &[5, 0, 1, 3])).lines, [[5, 0], [1, 3]]);
    assert_eq!(export_of(session, Lines::paths(in_rows())).lines, [[0, 1], [1, 2], [3, 4], [4, 5]]);
    assert_eq!(export_of(session, Lines::paths(in_rows()).count(1)).lines, [[0, 1], [1, 2]]);
    assert_eq!(export_of(session, Lines::paths(&six[..3])).lines, [[0, 1], [1, 2]]);
    assert!(export_of(session, Lines::paths(&six[..1])).lines.is_empty());
    let grid = export_of(session, Mesh::grid(in_rows()).colours(&[RED, GREEN, BLUE, RED, RED, BLUE]));
    assert_eq!((&grid.positions, grid.triangles.len()), (&six, 4));
    assert_eq!(grid.colours.unwrap(), [RED, GREEN, BLUE, RED, RED, BLUE]);
    assert!(export_of(session, Points::new(&six[..0])).positions.is_empty());
}

fn any_type_and_strides_give_the_same_points(backend: Backend) {
    let session = &mut empty(backend);
    let wanted = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let by_column = [1i16, 4, 2, 5, 3, 6];
    let backwards = [6.0f64, 5.0, 4.0, 0.0, 3.0, 2.0, 1.0];
    // SAFETY: both stay inside their arrays.
    let views = unsafe {
        [
            Source::from_raw(by_column.as_ptr() as u64, None, Number::I16, &[(2, 1), (3, 2)]),
            Source::from_raw(backwards[6..].as_ptr() as u64, None, Number::F64, &[(2, -4), (3, -1)]),
        ]
    };
    for source in views.map(Result::unwrap).into_iter().chain([vec![[1u8, 2, 3], [4, 5, 6]].into()]) {
        assert_eq!(export_of(session, Points::new(source)).positions, wanted);
    }
}

fn colours_scale_by_their_type(backend: Backend) {
    let session = &mut empty(backend);
    let sources: [Source; 4] = [
        (&[[255u8, 51, 0]]).into(),
        (&[[255i64, 51, 0, 7]]).into(),
        (&[[65535u16, 13107, 0]]).into(),
        (&[[1.0, 0.2, 0.0]]).into(),
    ];
    for colours in sources {
        assert_eq!(
            export_of(session, Points::new(&SQUARE[..1]).colours(colours)).colours.unwrap(),
            [[255, 51, 0]]
        );
    }
    let plain = export_of(session, Points::new(&SQUARE[..1]).colour([1.0, 0.2, 0.0]));
    assert_eq!(plain.colours.unwrap(), [[255, 51, 0]]);
}

fn the_number_of_colours_says_what_they_are_for(backend: Backend) {
    let session = &mut empty(backend);
    // A face's colour is repeated for each of its corners.
    let mut colours_of = |object: Object| {
        let geometry = export_of(session, object);
        let corners = if geometry.triangles.is_empty() { 2 } else { 3 };
        let of_faces = geometry.face_colours.into_iter().flatten().flat_map(|it| vec![it; corners]);
        geometry.colours.unwrap_or_else(|| of_faces.collect())
    };
    let square = || Mesh::new(&SQUARE, &HALVES);
    let by_face = [[RED; 3], [BLUE; 3]].concat();
    assert_eq!(colours_of(square().colours(&[RED, BLUE]).into()), by_face);
    assert_eq!(colours_of(square().scalars(&[[3], [8]]).colour_map(red_to_blue()).into()), by_face);

    let places = helix(3);
    let by_instance = [[RED; 4], [RED; 4], [BLUE; 4]].concat();
    assert_eq!(colours_of(square().poses(&places).colours(&[RED, RED, BLUE]).into()), by_instance);
    let mapped = square().poses(&places).scalars(&[0, 0, 1]).colour_map(red_to_blue());
    assert_eq!(colours_of(mapped.into()), by_instance);

    let four = [RED, GREEN, BLUE, RED];
    let tetrahedron = || Mesh::new(&SQUARE, &[[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]]);
    assert_eq!(colours_of(tetrahedron().colours(&four).into()), four);
    assert_eq!(colours_of(tetrahedron().face_colours(&four).into()), four.map(|it| [it; 3]).concat());

    let paths = Lines::paths(Source::from(helix(6)).reshaped(&[2, 3, 3]).unwrap());
    assert_eq!(colours_of(paths.colours(&[RED, BLUE]).into()), [[RED; 4], [BLUE; 4]].concat());
}

fn each_kind_of_pose_moves_its_copy(backend: Backend) {
    let session = &mut empty(backend);
    // A quarter turn about z, and then a step to (5, 0, 2).
    let matrix = [[0, -1, 0, 5], [1, 0, 0, 0], [0, 0, 1, 2], [0, 0, 0, 1]];
    let matrices = [matrix; 4];
    let turned = [3.0, 1.0, 2.0];
    let cases: [(Source, _, _); 5] = [
        ((&matrix).into(), 1, turned),
        ((&matrices).into(), 4, turned),
        ((&[[5, 0, 2, 0, 0, 1, 1]; 2]).into(), 2, turned),
        ((&[5, 0, 2, 0, 0, 1, 1]).into(), 1, turned),
        ((&[[5, 0, 2]; 3]).into(), 3, [6.0, 2.0, 2.0]),
    ];
    for (poses, copies, wanted) in cases {
        let found = export_of(session, Points::new(&[[1, 2, 0]]).poses(poses)).positions;
        assert_eq!(found.len(), copies);
        assert!(found.iter().all(|&it| glam::Vec3::from(it).distance(wanted.into()) < 1e-5), "{found:?}");
    }
}

fn a_fields_axes_are_x_y_and_z(backend: Backend) {
    let session = &mut empty(backend);
    let shape = [21, 17, 25];
    let centre = [0.3, -0.2, 0.1];
    let field = || Source::from(distances(shape, centre)).reshaped(&shape).unwrap();
    let ball = export_of(session, Isosurface::new(field()).level(0.5).bounds(&[-1.0; 3], &[1.0; 3]));
    assert_on_sphere(&ball, centre, 0.5);
    assert_eq!(session.object("it").unwrap().triangles, Some(ball.triangles.len()));

    assert!(export_of(session, Isosurface::new(field()).level(-1.0)).triangles.is_empty());
    assert_eq!(session.object("it").unwrap().triangles, Some(0));

    // The longest side, z, runs from -1 to 1, and booleans are cut half way between two samples.
    let slab = export_of(session, Isosurface::new(&[[[true, true, true, false, false]; 3]; 2]));
    let greatest = slab.positions.iter().fold(glam::Vec3::MIN, |most, &it| most.max(it.into()));
    assert_eq!(greatest.to_array(), [0.25, 0.5, 0.25]);
}

fn an_image_lies_in_its_bounds_with_its_first_row_on_top(backend: Backend) {
    let session = &mut empty(backend);
    let cells = [[RED, GREEN], [BLUE, RED]];
    let image = export_of(session, Image::new(&cells).bounds(&[10.0, 0.0], &[14.0, 2.0]));
    assert_eq!(image.positions, [[11.0, 1.5, 0.0], [13.0, 1.5, 0.0], [11.0, 0.5, 0.0], [13.0, 0.5, 0.0]]);
    assert_eq!(image.colours.unwrap(), cells.concat());
}

fn a_file_becomes_an_object(backend: Backend) {
    let vertices = "v -1 -1 0 1 0 0\nv 1 -1 0 1 0 0\nv 1 1 0 0 0 1\nv -1 1 0 0 0 1\n";
    let folder =
        folder_with(&[("mesh.obj", &format!("{vertices}f 1 2 3\nf 1 3 4\n")), ("cloud.obj", vertices)]);
    let load = |name| Object::load(folder.path().join(name));
    let session = &mut empty(backend);
    let mesh = export_of(session, load("mesh.obj").unwrap());
    assert_eq!((mesh.positions, mesh.triangles), (SQUARE.to_vec(), HALVES.to_vec()));
    assert_eq!(mesh.colours.unwrap(), [RED, RED, BLUE, BLUE]);

    let cloud = load("cloud.obj").unwrap();
    assert_eq!(cloud.kind(), ObjectKind::Points);
    let recoloured = cloud.with(Properties::new().scalars(&[1, 0, 1, 0]).colour_map(red_to_blue()));
    assert_eq!(export_of(session, recoloured).colours.unwrap(), [BLUE, RED, BLUE, RED]);
    assert_eq!(load("missing.ply").unwrap_err().kind(), cugraft::ErrorKind::File);
}
