"""glTF and GLB files: their shapes, their colours, and what is refused."""

import copy
import json

import numpy as np
import PIL.Image
import pytest
import trimesh
from gltf_files import Gltf
from support import FACING, HALVES, SQUARE, assert_alike, encoded, linear

import cugraft

BALL = trimesh.creation.icosphere(1)
# glTF's coordinates run down the picture.
UV = (SQUARE[:, :2] * [1, -1] + 1) / 2
PAINT = np.random.default_rng(0).random((4, 4))
FILLED = {"camera": (0, 0, 1), "fov": 90, "size": (48, 48), "background": "white"}
VIEW = {**FACING, "sky": "studio", "background": "black", "occlusion": False, "depth": True}
CLAMP, MIRROR, REPEAT, NEAREST = 33071, 33648, 10497, 9728


@pytest.fixture
def load(tmp_path):
    return lambda file: cugraft.load(file.save(tmp_path / "m.glb"))


def random_node(random, signs=(1, 1, 1)):
    return {
        "translation": random.normal(size=3).tolist(),
        "rotation": trimesh.unitize(random.normal(size=4)).tolist(),
        "scale": (random.uniform(0.5, 1.5, 3) * signs).tolist(),
    }


def matrix(node):
    result = trimesh.transformations.quaternion_matrix(np.roll(node["rotation"], 1))
    result[:3, :3] *= node["scale"]
    result[:3, 3] = node["translation"]
    return result


def moved(points, pose):
    return points @ pose[:3, :3].T + pose[:3, 3]


def test_a_mesh_in_one_place_is_moved_there_with_its_outside_out(load):
    random = np.random.default_rng(1)
    parent, child = random_node(random, (1, -1, 1)), random_node(random)
    file = Gltf()
    mesh = file.mesh(BALL.vertices, BALL.faces, {"NORMAL": BALL.vertices})
    file.add("nodes", matrix=matrix(parent).T.ravel().tolist(), children=[1])
    file.add("nodes", mesh=mesh, **child)
    ball = load(file)["m"]
    pose = matrix(parent) @ matrix(child)
    assert ball.vertices.dtype == "f4" and ball.vertices == pytest.approx(moved(BALL.vertices, pose), abs=1e-5)
    assert trimesh.Trimesh(ball.vertices, ball.faces).volume == pytest.approx(-np.linalg.det(pose) * BALL.volume, 1e-5)
    gradients = BALL.vertices @ np.linalg.inv(pose[:3, :3])
    assert ball.normals == pytest.approx(trimesh.unitize(gradients), abs=1e-5)


def test_nodes_that_share_a_mesh_and_listed_instances_are_poses(load):
    random = np.random.default_rng(2)
    first, second, *listed = (random_node(random) for _ in range(5))
    file = Gltf()
    mesh = file.mesh(SQUARE, HALVES)
    attributes = {key.upper(): file.accessor([node[key] for node in listed]) for key in ["translation", "scale"]}
    turns = np.round([32767 * np.array(node["rotation"]) for node in listed])
    attributes["ROTATION"] = file.accessor(turns, "int16", normalized=True)
    file.add("nodes", mesh=mesh, **first)
    file.add("nodes", mesh=mesh, **second, extensions={"EXT_mesh_gpu_instancing": {"attributes": attributes}})
    file.add("nodes", children=[3], extensions={"KHR_node_visibility": {"visible": False}})
    file.add("nodes", mesh=mesh)
    file.add("nodes", mesh=mesh)
    file.json |= {"scenes": [{"nodes": [4]}, {"nodes": [0, 1, 2]}, {}], "scene": 1}
    with pytest.warns(UserWarning, match="scenes other than the default"):
        square = load(file)["m"]
    wanted = [matrix(first), *(matrix(second) @ matrix(node) for node in listed)]
    assert (square.vertices == SQUARE).all() and square.poses == pytest.approx(np.array(wanted), abs=1e-3)


def test_a_place_on_a_map_keeps_its_digits(on, load, tmp_path):
    place = np.array([431000.3, 5712000.2, 240.1])
    file = Gltf()
    mesh = file.mesh(BALL.vertices / 2, BALL.faces, material=file.unlit({}))
    file.add("nodes", mesh=mesh, translation=place.tolist())
    assert load(file)["m"].vertices - place == pytest.approx(BALL.vertices / 2, abs=1e-6)
    file.add("nodes", mesh=mesh, translation=(place + 0.4).tolist())
    things = load(file)
    assert things["m"].poses[:, :3, 3] - place == pytest.approx(np.array([[0] * 3, [0.4] * 3]), abs=1e-6)
    far = VIEW | {"camera": tuple(place + FACING["camera"]), "target": tuple(place)}
    with cugraft.Scene(tmp_path / "m.glb", **on) as scene:
        assert_alike(scene.capture(**far), cugraft.render(things, **far, **on), stray=0.002)


@pytest.mark.parametrize(
    ("mode", "kind", "faces"),
    [
        (0, cugraft.Points, None),
        (1, cugraft.Lines, [[3, 0], [1, 2]]),
        (2, cugraft.Lines, [[3, 0], [0, 1], [1, 2], [2, 3]]),
        (3, cugraft.Lines, [[3, 0], [0, 1], [1, 2]]),
        (5, cugraft.Mesh, [[3, 0, 1], [0, 2, 1]]),
        (6, cugraft.Mesh, [[0, 1, 3], [1, 2, 3]]),
    ],
)
def test_each_mode_takes_only_the_vertices_that_it_uses(load, mode, kind, faces):
    vertices = np.arange(21).reshape(7, 3) ** 2
    file = Gltf()
    file.add("nodes", mesh=file.mesh(vertices, [6, 1, 2, 4], mode=mode))
    thing = load(file)["m"]
    assert type(thing) is kind and (thing.vertices == vertices[[1, 2, 4, 6]]).all()
    assert faces is None or thing.faces.tolist() == faces


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
@pytest.mark.parametrize("is_normalised", [False, True])
def test_quantised_and_sparse_positions(load, dtype, is_normalised):
    limits = np.iinfo(dtype)
    values = np.array([[limits.min, 0, 1], [2, 3, 4], [5, 6, 7]], dtype)
    file = Gltf()
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(bytes([1])), "componentType": 5121},
        "values": {"bufferView": file.view(np.array([limits.max, 9, 8], dtype).tobytes())},
    }
    file.add("nodes", mesh=file.mesh(file.accessor(values, dtype, normalized=is_normalised, sparse=sparse)))
    file.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    values[1] = limits.max, 9, 8
    assert load(file)["m"].vertices == pytest.approx(np.maximum(values / limits.max, -1) if is_normalised else values)


def test_morph_targets_and_then_the_skin_give_the_shape(load):
    random = np.random.default_rng(3)
    joints = [random_node(random) for _ in range(3)]
    inverses = np.array([matrix(random_node(random)) for _ in joints])
    moves = random.normal(size=(2, 4, 3))
    numbers = random.integers(0, 3, (4, 8))
    weights = random.dirichlet(np.ones(8), 4)
    file = Gltf()
    attributes = {}
    for index in range(2):
        attributes[f"JOINTS_{index}"] = file.accessor(numbers[:, 4 * index :][:, :4], "uint8")
        attributes[f"WEIGHTS_{index}"] = weights[:, 4 * index :][:, :4]
    mesh = file.mesh(SQUARE, HALVES, attributes, targets=[{"POSITION": file.accessor(it)} for it in moves])
    file.json["meshes"][mesh] |= {"weights": [0.5, -1], "name": "morphed"}
    file.add("nodes", **joints[0], children=[1])
    file.add("nodes", **joints[1])
    file.add("nodes", **joints[2])
    skin = file.add("skins", joints=[0, 1, 2], inverseBindMatrices=file.accessor(inverses.transpose(0, 2, 1)))
    file.add("nodes", mesh=mesh)
    file.add("nodes", mesh=mesh, skin=skin, weights=[0, 2], name="skinned", translation=[50, 0, 0])
    things = load(file)
    assert things["m/morphed"].vertices == pytest.approx(SQUARE + moves[0] / 2 - moves[1], abs=1e-5)
    poses = np.array([matrix(joints[0]), matrix(joints[0]) @ matrix(joints[1]), matrix(joints[2])]) @ inverses
    blends = np.einsum("vj,vjab->vab", weights, poses[numbers])
    wanted = [moved(vertex, blend) for vertex, blend in zip(SQUARE + 2 * moves[1], blends, strict=True)]
    assert things["m/skinned"].vertices == pytest.approx(np.array(wanted), abs=1e-4)


def wrapped(texels, mode, side):
    mirrored = np.minimum(texels % (2 * side), 2 * side - 1 - texels % (2 * side))
    return {CLAMP: np.clip(texels, 0, side - 1), MIRROR: mirrored, REPEAT: texels % side}[mode]


@pytest.mark.parametrize(("across", "down"), [(CLAMP, MIRROR), (MIRROR, REPEAT), (REPEAT, CLAMP)])
def test_a_texture_is_transformed_and_wrapped(on, load, across, down):
    texels = np.random.default_rng(4).integers(0, 256, (16, 16, 3), np.uint8)
    file = Gltf()
    transform = {"offset": [-0.75, 1.5], "rotation": np.pi / 2, "scale": [3, 3], "texCoord": 1}
    texture = file.texture(texels, wrapS=across, wrapT=down)
    material = file.unlit({"baseColorTexture": {"index": texture, "extensions": {"KHR_texture_transform": transform}}})
    coordinates = {"TEXCOORD_0": 0 * UV, "TEXCOORD_1": file.accessor(65535 * UV, "uint16", normalized=True)}
    file.add("nodes", mesh=file.mesh(SQUARE, HALVES, coordinates, material=material))
    picture = cugraft.render(load(file), antialias=False, **on | FILLED).numpy()
    # A quarter turn takes (u, v) to (v, -u), and a pixel is a texel.
    rows, columns = np.indices((48, 48))
    assert abs(picture.astype(int) - texels[wrapped(23 - columns, down, 16), wrapped(rows - 12, across, 16)]).max() <= 2


@pytest.mark.parametrize("mode", ["OPAQUE", "MASK", "BLEND"])
def test_factor_vertex_colours_and_texture_multiply_in_linear_light(on, load, mode):
    texels = np.random.default_rng(5).integers(60, 256, (2, 2, 4), np.uint8)
    texels[..., 3] = [[0, 120], [180, 255]]
    factor, colour = np.array([0.9, 0.5, 1, 0.8]), np.array([0.5, 1, 0.25, 0.9])
    file = Gltf()
    pbr = {"baseColorFactor": factor.tolist(), "baseColorTexture": {"index": file.texture(texels, magFilter=NEAREST)}}
    material = file.unlit(pbr, alphaMode=mode, alphaCutoff=0.4)
    attributes = {"TEXCOORD_0": UV, "COLOR_0": file.accessor([65535 * colour] * 4, "uint16", normalized=True)}
    file.add("nodes", mesh=file.mesh(SQUARE, HALVES, attributes, material=material))
    picture = cugraft.render(load(file), **on | FILLED).numpy()
    alpha = texels[..., 3:] / 255 * factor[3] * colour[3]
    alpha = {"OPAQUE": 1, "MASK": alpha >= 0.4, "BLEND": alpha}[mode]
    wanted = encoded(alpha * linear(texels[..., :3]) * factor[:3] * colour[:3] + 1 - alpha)
    # Blended texels would have mixed this near their edges.
    assert picture[np.ix_([20, 28], [19, 29])] == pytest.approx(wanted, abs=2)


GLOSSY = {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [0, 1, 0, 1], "glossinessFactor": 0.25}}
RED = {"baseColorFactor": [1, 0, 0, 1], "metallicFactor": 0}
GLASS = {"KHR_materials_transmission": {"transmissionFactor": 1}}


@pytest.mark.parametrize(
    ("material", "wanted"),
    [
        ({"extensions": GLOSSY}, {"color": (0, 1, 0), "roughness": 0.75}),
        ({"extensions": GLOSSY, "pbrMetallicRoughness": RED}, {"color": (1, 0, 0)}),
        ({"extensions": GLASS, "pbrMetallicRoughness": RED}, {"opacity": 0.3}),
        (
            {"emissiveFactor": [0, 0, 1], "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}},
            {"color": (0, 0, 1), "lit": False},
        ),
    ],
)
def test_other_kinds_of_material_keep_their_colour(load, material, wanted):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(SQUARE, HALVES, material=file.add("materials", **material)))
    square = load(file)["m"]
    assert {key: getattr(square, key) for key in wanted} == {key: pytest.approx(it) for key, it in wanted.items()}


def test_points_take_a_textures_colours(load):
    texels = np.random.default_rng(8).integers(0, 256, (2, 2, 3), np.uint8)
    file = Gltf()
    material = file.unlit({"baseColorTexture": {"index": file.texture(texels)}})
    file.add("nodes", mesh=file.mesh(SQUARE, None, {"TEXCOORD_0": UV}, mode=0, material=material))
    assert (load(file)["m"].colors == texels[[1, 1, 0, 0], [0, 1, 1, 0]]).all()


def sample():
    """A textured ball in two places, one of them mirrored, with a transparent square, lines and points."""
    random = np.random.default_rng(6)
    file = Gltf()
    texture = file.texture(random.integers(0, 256, (4, 4, 3), np.uint8), wrapS=CLAMP)
    metal = {"baseColorTexture": {"index": texture}, "metallicFactor": 0.5, "roughnessFactor": 0.75}
    attributes = {"NORMAL": BALL.vertices, "TEXCOORD_0": BALL.vertices[:, :2]}
    ball = file.mesh(BALL.vertices, BALL.faces, attributes, material=file.add("materials", pbrMetallicRoughness=metal))
    for x in [-1, 1]:
        file.add("nodes", mesh=ball, translation=[x, 0.5, 0], scale=[0.5 * x, 0.7, 0.3])
    glass = file.unlit({"baseColorFactor": [0, 1, 0.5, 0.5]}, alphaMode="BLEND")
    colours = {"COLOR_0": PAINT}
    file.add("nodes", mesh=file.mesh(SQUARE, HALVES, colours, material=glass), translation=[0, 0, 0.5], name="pane")
    file.add("nodes", mesh=file.mesh(1.2 * SQUARE, None, colours, mode=2), name="pane")
    file.add("nodes", mesh=file.mesh(1.4 * SQUARE, mode=0))
    return file


def test_each_part_has_a_name_and_a_material(load):
    things = load(sample())
    assert list(things) == ["m/mesh 0", "m/pane", "m/pane 2", "m/mesh 3"]
    ball, pane, outline, _ = things.values()
    assert (ball.metallic, ball.roughness, pane.opacity, pane.alpha) == (0.5, 0.75, 0.5, True)
    assert (encoded(PAINT[:, :3]).round() == outline.colors).all()
    assert ((255 * PAINT[:, 3]).round() == pane.colors[:, 3]).all()


def test_a_scene_draws_what_load_gives(on, tmp_path):
    file = sample()
    # Each further kind of drawing takes long to compile.
    file.json["nodes"][2:] = [{"mesh": 1, "scale": [0.5] * 3}]
    del file.json["materials"][1]["alphaMode"]
    path = file.save(tmp_path / "m.gltf")
    things = cugraft.load(path)
    with cugraft.Scene(path, **on) as scene:
        assert_alike(scene.capture(**VIEW), cugraft.render(things, **VIEW, **on))

    # A draw's poses move the whole model, and its finish takes the place of the materials'.
    shifts = np.array([[-0.5, 0, -1], [1, 0.2, -3]], np.float32)
    np.save(tmp_path / "shifts.npy", shifts)
    (tmp_path / "s.toml").write_text(
        "meshes.m = 'm.gltf'\nbuffers.shifts = { type = 'float3', file = 'shifts.npy' }\n"
        "draw = { mesh = 'm', poses = 'shifts', metallic = 0, lit = true }"
    )
    copies = []
    for thing in things.values():
        poses = [trimesh.transformations.translation_matrix(it) @ getattr(thing, "poses", np.eye(4)) for it in shifts]
        copies.append(type(thing)(thing, poses=np.reshape(poses, (-1, 4, 4)), metallic=0, lit=True))
    with cugraft.Scene(tmp_path / "s.toml", **on) as scene:
        assert_alike(scene.capture(**VIEW), cugraft.render(copies, **VIEW, **on), stray=0.005)


def test_trimesh_agrees_on_a_scene_that_it_writes(tmp_path):
    random = np.random.default_rng(7)
    scene = trimesh.Scene()
    scene.add_geometry(trimesh.creation.cone(1, 2), "a", "cone", transform=matrix(random_node(random)))
    scene.add_geometry(BALL, "b", "ball", "a", matrix(random_node(random)))
    scene.graph.update("c", "b", matrix=matrix(random_node(random)), geometry="ball")
    scene.export(tmp_path / "m.glb")
    wanted = trimesh.load(tmp_path / "m.glb").to_geometry()
    (tmp_path / "s.toml").write_text("meshes.m = 'm.glb'\ndraw = { mesh = 'm', colour = '#ff0000' }")
    with cugraft.Scene(tmp_path / "s.toml", backend="cpu", size=(8, 8)) as own:
        whole = trimesh.Trimesh(own.read("m.positions"), own.read("m.indices"))
    assert len(whole.faces) == len(wanted.faces) and whole.bounds == pytest.approx(wanted.bounds, abs=1e-5)
    assert whole.moment_inertia == pytest.approx(wanted.moment_inertia, rel=1e-4)


def test_very_many_parts_are_joined_by_material(load):
    file = Gltf()
    materials = [file.unlit({"baseColorFactor": [red, 0, 0, 1]}) for red in [0, 1]]
    for index in range(1002):
        file.add("nodes", mesh=file.mesh(SQUARE, HALVES, material=materials[index % 2]), translation=[0, 0, index])
    things = list(load(file).values())
    assert [thing.color[0] for thing in things] == pytest.approx([0, 1])
    for first, thing in enumerate(things):
        assert thing.vertices[thing.faces][::2, 0, 2].tolist() == list(range(first, 1002, 2))


def test_files_beside_it_are_found_by_their_uris(tmp_path):
    file = sample()
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/é.bin").write_bytes(file.data)
    PIL.Image.new("RGB", (1, 1), (9, 8, 7)).save(tmp_path / "100%41.png")
    file.json["images"] = [{"uri": "100%41.png", "extras": "any JSON"}]
    (tmp_path / "m.gltf").write_text("\ufeff" + json.dumps(file.document("my%20data/%C3%A9.bin")))
    assert (cugraft.load(tmp_path / "m.gltf")["m/mesh 0"].texture == [9, 8, 7, 255]).all()


def test_what_costs_only_looks_gets_one_note(load):
    file = sample()
    file.json["materials"][0]["normalTexture"] = {"index": 0}
    file.json["animations"] = [{"channels": [{"target": {"path": "pointer"}}]}]
    file.json["extensionsUsed"] = ["KHR_materials_sheen", "KHR_materials_unlit", "KHR_draco_mesh_compression"]
    file.json["extensionsRequired"] = ["KHR_materials_sheen"]
    with pytest.warns(UserWarning, match="these are not shown: animation, normal maps, sheen$") as notes:
        load(file)
    assert len(notes) == 1


@pytest.mark.parametrize(("order", "is_double_sided", "depth"), [(1, False, 3), (-1, False, 5), (-1, True, 3)])
def test_a_single_sided_shell_that_faces_inwards_is_seen_into(load, on, order, is_double_sided, depth):
    file = Gltf()
    material = file.unlit({}, doubleSided=is_double_sided)
    file.add("nodes", mesh=file.mesh(BALL.vertices, BALL.faces[:, ::order], material=material), scale=[-1, 1, 1])
    assert cugraft.render(load(file), **on | VIEW).depth.numpy()[32, 48] == pytest.approx(depth, abs=0.1)


def changed(document, path, value):
    document = copy.deepcopy(document)
    *parents, last = path
    parent = document
    for key in parents:
        parent = parent[key]
    parent[last] = value
    return document


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (["extensionsRequired"], ["KHR_draco_mesh_compression"], "needs Draco compression"),
        (["extensionsRequired"], ["EXT_meshopt_compression"], "needs meshopt compression"),
        (["extensionsRequired"], ["OTHER_shapes"], "needs the extension OTHER_shapes"),
        (["textures", 0], {"extensions": {"KHR_texture_basisu": {"source": 0}}}, "needs KTX2 textures"),
        (["asset", "version"], "1.0", "it is glTF 1.0"),
        (["buffers", 0, "uri"], "https://models.invalid/m.bin", "only local files"),
        (["buffers", 0, "uri"], "gone.bin", "cannot read gone.bin"),
        (["buffers", 0, "uri"], "data:;base64,AAAA", "past the 3 bytes of buffer 0"),
        (["images", 0], {"uri": "m.gltf"}, "not a whole PNG or JPEG"),
        (["nodes", 0, "children"], [0], "its own ancestor"),
        (["nodes", 0, "children"], [1, 1], "node 1 is a child twice"),
        (["nodes", 0, "rotation"], [0, 0, 0, 0], "node 0 has no valid transform"),
        (["nodes", 0, "mesh"], 9, "no mesh 9"),
        (["accessors", 0, "count"], 41, "index 41, and only 41 vertices"),
        (["accessors", 0, "count"], 43, "43 rows reach past the end"),
        (["accessors", 1, "count"], 41, "42 positions and 41 of NORMAL"),
        (["accessors", 3, "componentType"], 5122, "not unsigned integers"),
        (["scenes", 0], {}, "no triangles, lines or points"),
    ],
)
def test_what_cannot_be_shown_is_refused_with_its_cause(tmp_path, path, value, reason):
    (tmp_path / "m.gltf").write_text(json.dumps(changed(sample().document(), path, value)))
    with pytest.raises(cugraft.Error, match=reason):
        cugraft.load(tmp_path / "m.gltf")


def paths_in(value, start=()):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else []
    for key, member in members:
        yield (*start, key)
        yield from paths_in(member, (*start, key))


@pytest.mark.filterwarnings("ignore")
def test_no_damage_is_worse_than_an_error(tmp_path):
    def is_refused(name, contents):
        (tmp_path / name).write_bytes(contents)
        try:
            cugraft.load(tmp_path / name)
        except cugraft.Error:
            return True
        return False

    document = sample().document()
    values = [0, 1, 5, 2**32 - 1, 2**64 - 1, -1e300, None, "x"]
    damaged = (changed(document, path, value) for path in paths_in(document) for value in values)
    assert 0.5 < np.mean([is_refused("m.gltf", json.dumps(it).encode()) for it in damaged]) < 0.95
    whole = sample().save(tmp_path / "m.glb").read_bytes()
    assert all(is_refused("m.glb", whole[:length]) for length in [*range(32), len(whole) - 1])
    assert all(is_refused("m.glb", whole[:at] + bytes(4) + whole[at + 4 :]) for at in range(0, 20, 4))
