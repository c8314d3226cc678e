//! Files that are not raw numbers, and arrays that go into structs.

use std::{fs, path::Path};

use cugraft::{Backend, Session};
use proptest::{
    prelude::Rng,
    test_runner::{RngAlgorithm, TestRng},
};

use super::load;
use crate::{
    register,
    support::{
        ANY_DRAW, Need, Suite, assert_contains, folder_with, options,
        process::{cugraft, expect, python},
        values,
    },
};

pub fn add(suite: &mut Suite) {
    register!(suite.test(&[Need::Trimesh]):
        text_and_pictures_are_not_raw_numbers,
        what_a_struct_cannot_take_is_refused,
        unions_are_filled_whole_and_strings_fill_characters,
    );
    register!(suite.test(&[]):
        raw_numbers_open_however_they_start,
        plain_text_and_named_formats_are_not_floats,
    );
    register!(suite.on_each_backend(&[Need::Trimesh]): records_and_rows_fill_a_struct_by_name_and_type);
}

fn text_and_pictures_are_not_raw_numbers() {
    let folder = folder_with(&[]);
    let program = r#"import gzip
from PIL import Image
for kind in ['PNG', 'JPEG', 'BMP', 'GIF', 'TIFF', 'WEBP', 'PPM']:
    Image.new('RGB', (8, 8), 'red').save(kind, kind)
open('GZIP', 'wb').write(gzip.compress(bytes(64)))
texts = ['1.0 2.0 3.0\n4.0 5.0 nan\n', 'x\ty\tz\r\n1\t2\t3\r\n', '1,5;2,5;3,5',
         '[[1.0, 2.0, 3.0]]', '1.5\n', '{"a": 1, "b": 2, "c": 3}']
for i, text in enumerate(texts): open(f'text{i}', 'w').write(text)
for code in ['utf-8-sig', 'utf-16', 'latin-1']:
    open(code, 'w', encoding=code).write('Größe in µm\n1.25\n2.5\n3.75\n4.125\n5.0625\n')
open('words', 'w').write('north\nsouth\neast\nwest\n')"#;
    expect(0, python(program).current_dir(folder.path()));
    let names = crate::support::names_in(folder.path());
    assert_eq!(names.len(), 18);
    for name in names {
        for keys in ["type = 'uchar'", "type = 'float', stored = 'float64'", "type = 'Body', count = 1"] {
            let scene = load(folder.path(), &format!("{ANY_DRAW}buffers.b = {{ file = '{name}', {keys} }}"));
            assert_contains(&scene.expect_err(&name).to_string(), &["not raw numbers"]);
        }
    }
    for (name, keys) in [("BMP", "skip = 54"), ("words", "stored = 'uint8'")] {
        load(folder.path(), &format!("{ANY_DRAW}buffers.b = {{ file = '{name}', type = 'uchar', {keys} }}"))
            .unwrap();
    }
}

fn raw_numbers_open_however_they_start() {
    let folder = folder_with(&[]);
    let opens = |bytes: &[u8]| {
        fs::write(folder.path().join("b.raw"), bytes).unwrap();
        let scene =
            load(folder.path(), &format!("{ANY_DRAW}buffers.b = {{ file = 'b.raw', type = 'uchar' }}"));
        assert!(scene.is_ok(), "{:?}: {scene:?}", &bytes[..bytes.len().min(16)]);
    };
    // These start as an icon, a font, a bitmap, a program and UTF-16 do.
    for first in [65536, 256, 0x4d42, 0x5a4d, 0xfeff] {
        opens(bytemuck::cast_slice(&[first, 0, 2, 3, 4, 5, 6, 7]));
    }
    // The bytes of many of these are all printable.
    for hundredths in 0..1000 {
        opens(bytemuck::cast_slice(&[hundredths as f32 / 100.0; 12]));
    }
    opens(&Vec::from_iter((0..4000).map(|it| (79.0 + 47.0 * (it as f32 / 100.0).sin()) as u8)));
    opens(&[10, 50, 100]);
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for (low, span) in [(40, 60), (32, 95)] {
        opens(&Vec::from_iter((0..4096).map(|_| (low + random.next_u32() % span) as u8)));
    }
}

fn plain_text_and_named_formats_are_not_floats() {
    let folder = folder_with(&[]);
    let open = |name: &str, bytes: &[u8], keys: &str| {
        fs::write(folder.path().join(name), bytes).unwrap();
        load(folder.path(), &format!("{ANY_DRAW}buffers.b = {{ file = '{name}', type = 'float'{keys} }}"))
    };
    let wide = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter("1 2 3\n4 5 6\n".encode_utf16().flat_map(bytes));
    for bytes in [
        b"0x1f 0x20 0x21\n".repeat(40),
        b"True\nFalse\n".repeat(40),
        "высота\tширина\nодин\tдва\n".repeat(20).into_bytes(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
        b"1.0 2.0 3.0\n\0\0\0\0".into(),
        b"P5\r\n2 1\r\n255\r\n\0\x01".into(),
    ] {
        assert_contains(&open("a.dat", &bytes, "").unwrap_err().to_string(), &["not raw numbers"]);
    }
    for extension in "tga pcx dds sgi qoi j2k pbm PGM jpeg pcd pkl txt tsv".split(' ') {
        let name = format!("a.{extension}");
        assert_contains(&open(&name, &[0; 8], "").unwrap_err().to_string(), &["not raw numbers"]);
        open(&name, &[0; 8], ", skip = 4").unwrap();
    }
    open("a.txt", b"1 2 3\n", ", stored = 'uint8'").unwrap();
    for hundredths in 0..1000 {
        open("a.dat", bytemuck::cast_slice(&[hundredths as f32 / 100.0; 12]), "").unwrap();
    }
}

fn unions_are_filled_whole_and_strings_fill_characters() {
    let source = "struct Point { union { struct { float x, y, z; }; float all[3]; }; };
        struct Two { union { float x; int i; }; union { float w; int j; }; };
        struct Named { char name[3]; bool flag; };";
    let folder = folder_with(&[("k.cu", source)]);
    let program = r"import numpy as np
np.save('xy', np.array([(1, 2)], [(name, 'f4') for name in 'xy']))
np.save('xyz', np.array([(1, 2, 3)], [(name, 'f4') for name in 'xyz']))
np.save('named', np.array([(True, b'a\xe9')], [('flag', '?'), ('name', 'S3')]))";
    expect(0, python(program).current_dir(folder.path()));
    let open = |kind: &str, file: &str| {
        let buffer = format!("buffers.b = {{ type = '{kind}', file = '{file}.npy' }}");
        session_with(folder.path(), &buffer, Backend::Cpu)
    };
    for (kind, missing) in [("Point", "`z` in a union"), ("Two", "`w` in a union")] {
        assert_contains(&open(kind, "xy").map(drop).expect_err(kind).to_string(), &[missing]);
    }
    assert_eq!(values::<f32>(&mut open("Point", "xyz").unwrap(), "b"), [1.0, 2.0, 3.0]);
    assert_eq!(values::<u8>(&mut open("Named", "named").unwrap(), "b"), b"a\xe9\0\x01");
}

const STRUCTS: &str = "struct Spin { float x, y; };
struct Body { float3 place; short tag; bool alive; double mass; Spin spin; int cells[2]; };
struct Padded { float3 place; float4 colour; };
typedef float real;";

fn session_with(folder: &Path, buffers: &str, backend: Backend) -> cugraft::Result<Session> {
    Session::new(&load(folder, &format!("source = 'k.cu'\n{ANY_DRAW}{buffers}"))?, &options(backend))
}

fn records_and_rows_fill_a_struct_by_name_and_type(backend: Backend) {
    let folder = folder_with(&[("k.cu", STRUCTS)]);
    let program = "import numpy as np
def records(kinds, **options):
    result = np.zeros(2, np.dtype(kinds, **options))
    for name, value in dict(place=(1, 2, 3), tag=-4, alive=1, mass=5.5, spin=(6, 7), cells=(8, 9)).items():
        result[name] = value
    result['tag'][1] = 10
    return result
own = [('place', 'f4', 3), ('tag', 'i2'), ('alive', '?'), ('mass', 'f8'),
       ('spin', 'f4', 2), ('cells', 'i4', 2)]
np.save('own', records(own, align=True))
records(own, align=True).tofile('wanted.raw')
parts = lambda names: [(name, '>f8') for name in names]
np.save('mixed', records([('cells', 'u1', 2), ('name', 'U3'), ('spin', parts('xy')), ('mass', 'f2'),
                          ('alive', 'i8'), ('tag', '>f4'), ('place', parts('xyz'))]))
rows = np.array([[1, 2, 3, tag, 1, 5.5, 6, 7, 8, 9] for tag in (-4, 10)])
np.save('rows', np.asfortranarray(rows))
np.save('nameless', np.array([tuple(row) for row in rows], ','.join(['f4'] * 10)))
np.save('bytes', np.fromfile('wanted.raw', 'u1').reshape(2, -1))
np.save('padded', np.arange(8, dtype='>f4')[None])
np.save('whole', np.arange(3)[:, None])";
    expect(0, python(program).current_dir(folder.path()));
    let names = ["own", "mixed", "rows", "nameless", "bytes"];
    let mut buffers =
        names.map(|it| format!("buffers.{it} = {{ type = 'Body', file = '{it}.npy' }}\n")).concat();
    buffers += "buffers.padded = { type = 'Padded', file = 'padded.npy' }\n";
    buffers += "buffers.reals = { type = 'real', file = 'whole.npy' }";
    let mut session = session_with(folder.path(), &buffers, backend).unwrap();
    let wanted = fs::read(folder.path().join("wanted.raw")).unwrap();
    // One byte pads `alive`.
    let fields = |all: &[u8]| Vec::from_iter(all.chunks(40).map(|it| [&it[..15], &it[16..]].concat()));
    for name in names {
        assert_eq!(fields(&values(&mut session, name)), fields(&wanted), "{name}");
    }
    let padded = values::<f32>(&mut session, "padded");
    assert_eq!([&padded[..3], &padded[4..]].concat(), [0.0, 1.0, 2.0, 4.0, 5.0, 6.0, 7.0]);
    assert_eq!(values::<f32>(&mut session, "reals"), [0.0, 1.0, 2.0]);
    let said = expect(0, &mut cugraft(folder.path(), "check s.toml --backend=cpu")).stderr;
    assert_contains(&said, &["buffer `mixed` leaves out its file's fields that Body lacks: name"]);

    session.read_buffer("mixed").unwrap().save_npy(folder.path().join("saved.npy")).unwrap();
    let mut again =
        session_with(folder.path(), "buffers.b = { type = 'Body', file = 'saved.npy' }", backend).unwrap();
    assert_eq!(values::<u8>(&mut again, "b"), values::<u8>(&mut session, "mixed"));
}

fn what_a_struct_cannot_take_is_refused() {
    let folder = folder_with(&[("k.cu", "struct Pair { float weight; int id; };")]);
    let cases = [
        (
            "np.zeros(1, [('mass', 'f4'), ('id', 'i4')])",
            "no field for `weight` of Pair; its fields are mass, id",
        ),
        (
            "np.zeros(1, [('weight', 'f2', 2), ('id', 'i4')])",
            "`weight` has 2 numbers, and that of Pair has 1",
        ),
        ("np.zeros(1, [('weight', 'f4'), ('id', 'S4')])", "`id` does not hold numbers"),
        ("np.array([[0, 0], [1, 2.5]], 'f4')", "row 1 has 2.5 for `id`, which does not fit in int32"),
        ("np.array([[1e300, 0]])", "1e300 for `weight`, which does not fit in float32"),
        ("np.zeros((1, 4), 'i2')", "rows of 4 int16, and Pair has 2 numbers"),
    ];
    let saves = cases.iter().enumerate().map(|(index, (array, _))| format!("np.save('{index}', {array})\n"));
    expect(
        0,
        python(&format!("import numpy as np\n{}", String::from_iter(saves))).current_dir(folder.path()),
    );
    for (index, (_, message)) in cases.into_iter().enumerate() {
        let buffer = format!("buffers.b = {{ type = 'Pair', file = '{index}.npy' }}");
        let error = session_with(folder.path(), &buffer, Backend::Cpu).err();
        assert_contains(&error.expect(message).to_string(), &[message, "s.toml:"]);
    }
}
