//! What a file's doubles and faces' colours are after an export, as trimesh reads it.

use std::path::Path;

use cugraft::{Backend, Geometry, Lines, Mesh, Points, Session};

use super::mesh_in;
use crate::{
    register,
    support::{
        Need, Suite, folder_with, options,
        process::{expect, python},
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Trimesh]): each_writer_keeps_doubles, an_export_keeps_faces_colours_and_their_vertices);
    register!(suite.test(&[]): a_changed_float_wins_over_its_double, faces_colours_go_to_vertices_only_beside_others_there);
}

fn save_in_each_format(geometry: &Geometry, stem: &Path) {
    geometry.save_ply(stem.with_extension("ply")).unwrap();
    geometry.save_obj(stem.with_extension("obj")).unwrap();
    geometry.save_glb(stem.with_extension("glb")).unwrap();
}

fn each_writer_keeps_doubles() {
    const CASES: &str = "import numpy as np, trimesh
ball = trimesh.creation.icosphere(1)
cases = {'map': 0.3 * ball.vertices + [431000, 5712000, 240], 'huge': 1e60 * ball.vertices}
";
    let folder = folder_with(&[]);
    let write = "for name, vertices in cases.items():
    lines = [f'v {x!r} {y!r} {z!r}' for x, y, z in vertices.tolist()] + [f'f {a} {b} {c}' for a, b, c in ball.faces + 1]
    open(name + '.obj', 'w').write('\\n'.join(lines))";
    expect(0, python(&format!("{CASES}{write}")).current_dir(folder.path()));
    for name in ["map", "huge"] {
        let geometry = Geometry::load(folder.path().join(format!("{name}.obj"))).unwrap();
        assert!(geometry.notes().is_empty(), "{:?}", geometry.notes());
        save_in_each_format(&geometry, &folder.path().join(format!("{name}_out")));
    }
    let check = "for name, vertices in cases.items():
    for kind, tolerance in [('ply', 0), ('obj', 0), ('glb', 1e-6)]:
        mesh = trimesh.load(f'{name}_out.{kind}', process=False, force='mesh')
        error = abs(mesh.vertices[mesh.faces] - vertices[ball.faces]).max()
        assert error <= tolerance * np.ptp(vertices[:, 0]), (name, kind, error)";
    expect(0, python(&format!("{CASES}{check}")).current_dir(folder.path()));
}

fn a_changed_float_wins_over_its_double() {
    let folder = folder_with(&[("m.obj", "v 5000000.05 1 2\nv 5000000.15 3 4\n")]);
    let path = folder.path().join("m.obj");
    let mut geometry = Geometry::load(&path).unwrap();
    geometry.positions[0][0] = 7.0;
    geometry.positions.push([8.0; 3]);
    geometry.save_obj(&path).unwrap();
    let wanted = [[7.0, 1.0, 2.0], [5000000.15, 3.0, 4.0], [8.0; 3]];
    assert_eq!(Geometry::load(&path).unwrap().precise_positions.unwrap(), wanted);
}

fn an_export_keeps_faces_colours_and_their_vertices() {
    const MESH: &str = "import numpy as np, trimesh
ball = trimesh.creation.icosphere(1)
colours = np.random.default_rng(1).integers(0, 256, (3, 3))[np.arange(80) % 3]
";
    let folder = folder_with(&[]);
    let write = "ball.visual.face_colors = colours\nball.export('m.ply')";
    expect(0, python(&format!("{MESH}{write}")).current_dir(folder.path()));
    save_in_each_format(&mesh_in(folder.path(), "m.ply"), &folder.path().join("out"));
    let check = "ply = trimesh.load('out.ply', process=False)
assert ply.is_watertight and (ply.faces == ball.faces).all() and (ply.visual.face_colors[:, :3] == colours).all()
obj = trimesh.load('out.obj', process=False, maintain_order=True)
assert np.allclose(obj.vertices[:42], ball.vertices) and np.allclose(obj.triangles, ball.triangles)
assert (obj.visual.vertex_colors[obj.faces, :3] == colours[:, None]).all()
(glb,) = trimesh.load('out.glb', process=False).geometry.values()
linear = np.where(colours > 10, ((colours / 255 + 0.055) / 1.055) ** 2.4, colours / 255 / 12.92)
assert np.allclose(glb.triangles, ball.triangles)
assert np.allclose(glb.visual.vertex_attributes['color'][glb.faces], linear[:, None], atol=1e-5)";
    expect(0, python(&format!("{MESH}{check}")).current_dir(folder.path()));
}

fn faces_colours_go_to_vertices_only_beside_others_there() {
    let [red, green, blue] = [[255u8, 0, 0], [0, 255, 0], [0, 0, 255]];
    let square = [[0, 0], [1, 0], [1, 1], [0, 1]];
    let mut session = Session::empty(&options(Backend::Cpu)).unwrap();
    session.insert("edge", Lines::new(&square, &[[0, 2]]).face_colours(&[green])).unwrap();
    session.insert("dots", Points::new(&square)).unwrap();
    session.insert("sheet", Mesh::new(&square, &[[0, 1, 2], [0, 2, 3]]).face_colours(&[red, blue])).unwrap();
    let shared = session.export().unwrap();
    assert_eq!((shared.positions.len(), shared.face_colours), (12, Some(vec![red, blue, green])));

    session.insert("dots", Points::new(&square).colours(&[blue; 4])).unwrap();
    let split = session.export().unwrap();
    let wanted = [&[green; 2][..], &[blue; 4], &[red; 3], &[blue; 3]].concat();
    assert_eq!((split.colours, split.face_colours), (Some(wanted), None));
}
