use std::{io::Write, path::Path};

use cugraft_error::Result;
use flate2::{Compression, write::GzEncoder};

use super::{VolumeFile, is_volume_file, load_volume};
use crate::{
    number::Number,
    test_files::{assert_refused, with_file},
};

fn load(name: &str, contents: &[u8]) -> Result<VolumeFile> {
    with_file(name, contents, load_volume)
}

/// The cast fails unless the samples are aligned.
fn values<T: bytemuck::Pod>(volume: &VolumeFile) -> &[T] {
    bytemuck::cast_slice(volume.samples.as_bytes())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Result<VolumeFile> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    let length = (header.len() as u16).to_le_bytes();
    load("a.npy", &[b"\x93NUMPY\x01\0", &length[..], header.as_bytes(), data].concat())
}

/// A NIfTI file's fields. The default is 2 × 3 × 4 `int16`s that count up.
#[derive(Clone)]
struct Nifti {
    is_second_version: bool,
    is_big_endian: bool,
    shape: Vec<i64>,
    intent: i64,
    datatype: i64,
    pixdim: [f64; 4],
    extension_bytes: usize,
    scaling: [f64; 2],
    qform: Option<[f64; 6]>,
    sform: Option<[f64; 12]>,
    number_bytes: usize,
    numbers: Vec<i64>,
}

impl Default for Nifti {
    fn default() -> Self {
        Self {
            is_second_version: false,
            is_big_endian: false,
            shape: vec![2, 3, 4],
            intent: 0,
            datatype: 4,
            pixdim: [1.0, 2.0, 3.0, 4.0],
            extension_bytes: 0,
            scaling: [0.0; 2],
            qform: None,
            sform: None,
            number_bytes: 2,
            numbers: Vec::from_iter(0..24),
        }
    }
}

impl Nifti {
    fn integers(&self, size: usize, numbers: &[i64]) -> Vec<u8> {
        let bytes = |number: &i64| {
            if self.is_big_endian {
                number.to_be_bytes()[8 - size..].to_vec()
            } else {
                number.to_le_bytes()[..size].to_vec()
            }
        };
        numbers.iter().flat_map(bytes).collect()
    }

    fn reals(&self, numbers: &[f64]) -> Vec<u8> {
        if self.is_second_version {
            self.integers(8, &Vec::from_iter(numbers.iter().map(|it| it.to_bits() as i64)))
        } else {
            self.integers(4, &Vec::from_iter(numbers.iter().map(|&it| (it as f32).to_bits().into())))
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let size = if self.is_second_version { 540 } else { 348 };
        let offset = size + 4 + self.extension_bytes;
        let dim = [&[self.shape.len() as i64], &self.shape[..]].concat();
        let codes = [self.qform.is_some().into(), self.sform.is_some().into()];
        let fields = [
            [(0, self.integers(4, &[348])), (0, self.integers(4, &[540]))],
            [(344, b"n+1\0".to_vec()), (4, b"n+2\0\r\n\x1a\n".to_vec())],
            [(40, self.integers(2, &dim)), (16, self.integers(8, &dim))],
            [(68, self.integers(2, &[self.intent])), (504, self.integers(4, &[self.intent]))],
            [70, 12].map(|at| (at, self.integers(2, &[self.datatype]))),
            [76, 104].map(|at| (at, self.reals(&self.pixdim))),
            [(108, self.reals(&[offset as f64])), (168, self.integers(8, &[offset as i64]))],
            [112, 176].map(|at| (at, self.reals(&self.scaling))),
            [(252, self.integers(2, &codes)), (344, self.integers(4, &codes))],
            [256, 352].map(|at| (at, self.reals(&self.qform.unwrap_or_default()))),
            [280, 400].map(|at| (at, self.reals(&self.sform.unwrap_or_default()))),
        ];
        let mut file = vec![0; size + 4];
        for versions in &fields {
            let (at, bytes) = &versions[usize::from(self.is_second_version)];
            file[*at..][..bytes.len()].copy_from_slice(bytes);
        }
        file.resize(offset, 7);
        file.extend(self.integers(self.number_bytes, &self.numbers));
        file
    }

    fn load(&self) -> Result<VolumeFile> {
        load("a.nii", &self.bytes())
    }

    /// It in each version and byte order.
    fn forms(&self) -> [Self; 4] {
        [0, 1, 2, 3].map(|it| Self { is_second_version: it >= 2, is_big_endian: it % 2 == 1, ..self.clone() })
    }
}

#[test]
fn volumes_are_known_by_their_names() {
    assert!(["a.npy", "b/a.NII", "a.1.Nii.GZ"].iter().all(|name| is_volume_file(Path::new(name))));
    assert!(!["a.gz", "nii", "a.nii/b.ply", ""].iter().any(|name| is_volume_file(Path::new(name))));
}

#[test]
fn npy_keeps_its_order_and_its_type() {
    let data = Vec::from_iter((0..24).flat_map(|it| f64::from(it).to_be_bytes()));
    for (order, shape, expected) in [
        ("False", "(2, 3, 4)", [2, 3, 4]),
        ("True", "(2, 3, 4)", [4, 3, 2]),
        ("True", "(2, 3, 4, 1)", [4, 3, 2]),
    ] {
        let volume = npy("'>f8'", order, shape, &data).unwrap();
        assert_eq!((volume.samples.shape(), volume.is_x_fastest), (&expected[..], order == "True"));
        assert_eq!(volume.samples.number(), Number::F64);
        assert_eq!(values::<f64>(&volume), Vec::from_iter((0..24).map(f64::from)));
        assert_eq!(volume.pose, None);
    }
    for (descr, number) in [("'|b1'", Number::Bool), ("'<f2'", Number::F16), ("'<f4'", Number::F32)] {
        let volume = npy(descr, "False", "(2, 2, 2)", &vec![0; 8 * number.bytes()]).unwrap();
        assert_eq!(volume.samples.number(), number);
    }
}

#[test]
fn channels_are_always_fastest() {
    let data = Vec::from_iter((0..72).flat_map(i16::to_le_bytes));
    let in_c = npy("'<i2'", "False", "(2, 3, 4, 3)", &data).unwrap();
    assert_eq!((in_c.samples.shape(), in_c.samples.as_bytes()), (&[2, 3, 4, 3][..], &data[..]));
    let numbers = Vec::from_iter(0..72);
    let planes = Nifti { shape: vec![2, 3, 4, 1, 3], intent: 2003, numbers, ..Nifti::default() };
    let in_fortran = npy("'<i2'", "True", "(2, 3, 4, 3)", &data);
    for volume in planes.forms().iter().map(Nifti::load).chain([in_fortran]).map(Result::unwrap) {
        assert_eq!(volume.samples.shape(), [4, 3, 2, 3]);
        assert_eq!(values::<i16>(&volume), Vec::from_iter((0..24).flat_map(|it| [it, it + 24, it + 48])));
    }
}

#[test]
fn npy_that_is_no_volume_is_refused_with_its_shape() {
    for (descr, shape, bytes, cause) in [
        ("'|u1'", "(4, 4)", 16, "shape is [4, 4]"),
        ("'|u1'", "()", 1, "shape is []"),
        ("'|u1'", "(4, 4, 1)", 16, "shape is [4, 4, 1]"),
        ("'|u1'", "(0, 4, 4)", 0, "shape is [0, 4, 4]"),
        ("'|u1'", "(2, 2, 2, 2)", 16, "shape is [2, 2, 2, 2]"),
        ("'<c8'", "(2, 2)", 32, "complex numbers of shape [2, 2],"),
        ("[('a', '|u1')]", "(2, 2, 2)", 8, "records of shape [2, 2, 2]"),
        ("'|u1'", "(99999, 99999, 99999)", 8, "but 8 follow"),
    ] {
        assert_refused(npy(descr, "False", shape, &vec![0; bytes]), cause);
    }
}

#[test]
fn every_form_of_nifti_gives_the_same_volume() {
    let sform = [0.0, -3.0, 0.5, 10.0, 2.0, 0.0, 0.0, 20.0, 0.0, 0.0, 4.0, 30.0];
    for extension_bytes in [0, 4096] {
        let both = Nifti { extension_bytes, sform: Some(sform), qform: Some([0.0; 6]), ..Nifti::default() };
        for plain in both.forms().map(|form| form.bytes()) {
            let in_members = [gzip(&plain[..100]), gzip(&plain[100..])].concat();
            for (name, file) in [("a.nii.gz", &plain), ("a.nii", &gzip(&plain)), ("a.nii.gz", &in_members)] {
                let volume = load(name, file).unwrap();
                assert_eq!((volume.samples.shape(), volume.is_x_fastest), (&[4, 3, 2][..], true));
                assert_eq!(values::<i16>(&volume), Vec::from_iter(0..24));
                assert_eq!(volume.pose.unwrap().concat(), [&sform[..], &[0.0, 0.0, 0.0, 1.0]].concat());
                assert_eq!(volume.notes, [""; 0]);
            }
        }
    }
}

#[test]
fn nifti_keeps_its_type() {
    use Number::*;
    let integers = [(2, U8), (256, I8), (4, I16), (512, U16), (8, I32), (768, U32), (1024, I64), (1280, U64)];
    for (datatype, number) in integers.into_iter().chain([(16, F32), (64, F64)]) {
        let file = Nifti { datatype, number_bytes: number.bytes(), ..Nifti::default() };
        let samples = Nifti { is_big_endian: true, ..file.clone() }.load().unwrap().samples;
        assert_eq!(samples.number(), number);
        assert_eq!(samples.as_bytes(), file.integers(number.bytes(), &file.numbers));
    }
    for (datatype, channels) in [(128, 3), (2304, 4)] {
        let numbers = Vec::from_iter(0..24 * channels);
        let file = Nifti { datatype, number_bytes: 1, numbers, scaling: [2.0, 0.0], ..Nifti::default() };
        let volume = file.load().unwrap();
        assert_eq!(volume.samples.shape(), [4, 3, 2, channels as usize]);
        assert_eq!(values::<u8>(&volume), Vec::from_iter(0..24 * channels as u8));
    }
}

#[test]
fn scaling_gives_floats_unless_they_would_merge_values() {
    let scaled = |scaling| Nifti { scaling, ..Nifti::default() }.forms().map(|form| form.load().unwrap());
    for volume in [[0.0, 5.0], [f64::NAN; 2], [1.0, 0.0], [1.0, f64::NAN]].into_iter().flat_map(scaled) {
        assert_eq!(volume.samples.number(), Number::I16);
    }
    for volume in scaled([-0.5, 3.0]) {
        assert_eq!((volume.samples.number(), values::<f32>(&volume)[23]), (Number::F32, -8.5));
    }
    for volume in scaled([1.0, 1e9]) {
        assert_eq!((volume.samples.number(), values::<f64>(&volume)[23]), (Number::F64, 1e9 + 23.0));
    }
}

#[test]
fn a_qform_turns_scales_mirrors_and_moves() {
    let root = 0.5f64.sqrt();
    let quarter_turn = [[0.0, -3.0, 0.0, 7.0], [2.0, 0.0, 0.0, 8.0], [0.0, 0.0, -4.0, 9.0]];
    let half_turn = [[0.0, 3.0, 0.0, 7.0], [2.0, 0.0, 0.0, 8.0], [0.0, 0.0, -4.0, 9.0]];
    for (qfac, [b, c, d], rows) in
        [(-1.0, [0.0, 0.0, root], quarter_turn), (0.0, [root, root, 0.0], half_turn)]
    {
        let qform = Some([b, c, d, 7.0, 8.0, 9.0]);
        for form in (Nifti { qform, pixdim: [qfac, 2.0, 3.0, 4.0], ..Nifti::default() }).forms() {
            let pose = form.load().unwrap().pose.unwrap();
            assert!(pose.concat().iter().zip(rows.concat()).all(|(a, b)| (a - b).abs() < 1e-6), "{pose:?}");
        }
    }
}

#[test]
fn flaws_that_leave_a_volume_get_notes() {
    let pixdim = [1.0, 0.0, -3.0, f64::NAN];
    let series = Nifti { shape: vec![2, 2, 2, 3], pixdim, ..Nifti::default() }.load().unwrap();
    assert_eq!(values::<i16>(&series), Vec::from_iter(0..8));
    assert_eq!(series.pose.unwrap()[1], [0.0, 3.0, 0.0, 0.0]);
    assert!(series.notes[0].ends_with("a.nii, the spacing [0.0, -3.0, NaN] was taken as [1.0, 3.0, 1.0]"));
    assert!(series.notes[1].ends_with("only the first of 3 volumes was read"));
    let padded = Nifti { shape: vec![2, 3, 3, 1], ..Nifti::default() }.load().unwrap();
    assert!(padded.notes[0].ends_with("12 bytes after the voxels were left out"));
}

#[test]
fn bad_headers_are_refused_with_their_cause() {
    let shaped = |shape: &[i64]| Nifti { shape: shape.to_vec(), ..Nifti::default() };
    let flat = [1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0, 7.0, 8.0, 9.0, 0.0];
    for (file, cause) in [
        (shaped(&[]), "0 axes"),
        (shaped(&[4, 6]), "shape is [4, 6]"),
        (shaped(&[4, 1, 6]), "shape is [4, 1, 6]"),
        (shaped(&[2, 3, -4]), "shape is [2, 3, -4]"),
        (shaped(&[1000; 3]), "the file ends before that"),
        (shaped(&[32767; 7]), "the limit is"),
        (Nifti { datatype: 32, ..Nifti::default() }, "complex numbers of shape [2, 3, 4]"),
        (Nifti { datatype: 3, ..Nifti::default() }, "unknown type 3"),
        (Nifti { sform: Some(flat), ..Nifti::default() }, "is singular"),
        (Nifti { sform: Some([0.0; 12]), ..Nifti::default() }, "is singular"),
        (Nifti { qform: Some([f64::NAN; 6]), ..Nifti::default() }, "is not finite"),
    ] {
        for form in file.forms() {
            assert_refused(form.load(), cause);
            assert_refused(load("a.nii.gz", &gzip(&form.bytes())), cause);
        }
    }
    assert_refused(Nifti { is_second_version: true, ..shaped(&[i64::MAX; 7]) }.load(), "the limit is");
    let mut pair = Nifti::default().bytes();
    pair[345] = b'i';
    assert_refused(load("a.hdr", &pair[..348]), "an .img file");
    let mut as_text = Nifti { is_second_version: true, ..Nifti::default() }.bytes();
    as_text.remove(8);
    assert_refused(load("a.nii", &as_text), "line endings");
}

#[test]
fn damaged_streams_are_refused() {
    let plain = Nifti::default().bytes();
    let mut packed = gzip(&plain);
    for file in [&plain, &packed] {
        assert!((0..file.len()).all(|length| load("a.nii", &file[..length]).is_err()));
    }
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    assert_refused(load("a.nii.gz", &packed), "gzip data is damaged");
    let endless = [gzip(&plain), gzip(&vec![0; 1 << 20]).repeat(1000)].concat();
    assert_refused(load("a.nii.gz", &endless), "more than its shape [2, 3, 4] takes");
}
