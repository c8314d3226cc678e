//! The header of a NIfTI-1 or NIfTI-2 file. The two have the same fields, in other places and types.

use std::array;

use cugraft_error::{Error, ErrorExt, Result};
use glam::{DMat3, DMat4, DQuat, DVec3};

use crate::stored::Stored;

/// A field's offset, and the type of its numbers.
type Field = (usize, &'static str);

/// Where one version has its fields, by the standard's names.
struct Version {
    sizeof_hdr: usize,
    magic: usize,
    dim: Field,
    intent_code: Field,
    datatype: Field,
    pixdim: Field,
    vox_offset: Field,
    /// `scl_inter` follows it.
    scl_slope: Field,
    /// `sform_code` follows it.
    qform_code: Field,
    /// The quaternion's c and d follow it, then its offset, and then the sform's three rows.
    quatern_b: Field,
}

const VERSIONS: [Version; 2] = [
    Version {
        sizeof_hdr: 348,
        magic: 344,
        dim: (40, "i2"),
        intent_code: (68, "i2"),
        datatype: (70, "i2"),
        pixdim: (76, "f4"),
        vox_offset: (108, "f4"),
        scl_slope: (112, "f4"),
        qform_code: (252, "i2"),
        quatern_b: (256, "f4"),
    },
    Version {
        sizeof_hdr: 540,
        magic: 4,
        dim: (16, "i8"),
        intent_code: (504, "i4"),
        datatype: (12, "i2"),
        pixdim: (104, "f8"),
        vox_offset: (168, "i8"),
        scl_slope: (176, "f8"),
        qform_code: (344, "i4"),
        quatern_b: (352, "f8"),
    },
];

/// The size of the larger version's header.
pub(super) const MAX_HEADER_BYTES: u64 = 540;
/// The most that the extensions between a header and its voxels may take.
const MAX_EXTENSION_BYTES: u64 = 256 << 20;
/// The least volume of the box whose edges are a matrix's axes, each of length 1. Below it lies the rounding
/// of floats.
const MIN_DETERMINANT: f64 = 1e-6;

pub(super) struct Header<'a> {
    bytes: &'a [u8],
    version: &'static Version,
    /// NumPy's sign for the byte order.
    order: char,
}

impl<'a> Header<'a> {
    /// `start` is the start of the file, once that is inflated.
    pub(super) fn new(start: &'a [u8]) -> Result<Self> {
        let pair_help = "join a .hdr and an .img file into one .nii file, as nibabel's nib-convert does";
        let find = |(order, size): (char, u32)| {
            let version = VERSIONS.iter().find(|it| it.sizeof_hdr == size as usize)?;
            Some(Self { bytes: start, version, order })
        };
        let size = start.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
        let header = [('<', size), ('>', size.swap_bytes())].into_iter().find_map(find).ok_or_else(|| {
            Error::file("it does not start as a NIfTI or a .npy file does").with_help(pair_help)
        })?;
        if start.len() < header.version.sizeof_hdr {
            return Err(Error::file("it ends inside its header"));
        }
        match start[header.version.magic..] {
            [b'n', b'+', b'2', 0, ref rest @ ..]
                if !matches!(rest, [13, 10, 26, 10, ..] | [0, 0, 0, 0, ..]) =>
            {
                Err(Error::file("its line endings were converted as if it were text, which damaged it"))
            }
            [b'n', b'+', b'1' | b'2', 0, ..] => Ok(header),
            _ => Err(Error::file(
                "it is the header of a NIfTI or Analyze pair, whose voxels are in an .img file",
            )
            .with_help(pair_help)),
        }
    }

    fn stored(&self, kind: &str) -> Stored {
        Stored::named(&format!("{}{kind}", self.order)).expect("NumPy has each of NIfTI's types")
    }

    fn numbers<const N: usize>(&self, (offset, kind): Field) -> [f64; N] {
        let stored = self.stored(kind);
        array::from_fn(|index| {
            stored.read(&self.bytes[offset + index * stored.bytes..][..stored.bytes]).real()
        })
    }

    /// The lengths of x, y, z, time and any further axes. The first three are at least 2.
    pub(super) fn shape(&self) -> Result<Vec<u64>> {
        let [axes, sides @ ..] = self.numbers::<8>(self.version.dim).map(|it| it as i64);
        if !(1..=7).contains(&axes) {
            return Err(Error::file(format!("its header is damaged: it gives {axes} axes")));
        }
        match &sides[..axes as usize] {
            // Some tools leave an unused axis at 0.
            shape @ [(2..), (2..), (2..), rest @ ..] if rest.iter().all(|&side| side >= 0) => {
                Ok(shape.iter().map(|&side| side.max(1) as u64).collect())
            }
            shape => Err(Error::file(format!(
                "its shape is {shape:?}, and a volume has three sides of at least 2"
            ))),
        }
    }

    /// The type of a voxel's numbers, and how many it has. An error names `shape`.
    pub(super) fn voxel(&self, shape: &[u64]) -> Result<(Stored, usize)> {
        let refusal = |what: &str| {
            Error::file(format!("it holds {what} of shape {shape:?}, which a volume does not take"))
        };
        let [code] = self.numbers(self.version.datatype);
        let kind = match code as i32 {
            128 => return Ok((Stored::BYTE, 3)),
            2304 => return Ok((Stored::BYTE, 4)),
            2 => "u1",
            4 => "i2",
            8 => "i4",
            16 => "f4",
            64 => "f8",
            256 => "i1",
            512 => "u2",
            768 => "u4",
            1024 => "i8",
            1280 => "u8",
            1 => return Err(refusal("single bits").with_help("save them as uint8")),
            // Their bits differ from one processor to another, and the file does not say which it has.
            1536 => return Err(refusal("long doubles").with_help("save them as float64")),
            32 | 1792 | 2048 => return Err(refusal("complex numbers").with_help("save their magnitude")),
            code => return Err(refusal(&format!("values of the unknown type {code}"))),
        };
        Ok((self.stored(kind), 1))
    }

    /// Whether its intent is that the fifth axis holds red, green, blue and perhaps alpha.
    pub(super) fn has_colour_axis(&self) -> bool {
        matches!(self.numbers(self.version.intent_code), [2003.0 | 2004.0])
    }

    /// Where the voxels start. Four bytes always lie between them and the header, whatever that says.
    pub(super) fn data_offset(&self) -> Result<u64> {
        let [offset] = self.numbers(self.version.vox_offset);
        if !(0.0..=MAX_EXTENSION_BYTES as f64).contains(&offset) {
            return Err(Error::file(format!("its header is damaged: it puts the voxels at byte {offset}")));
        }
        Ok((offset as u64).max(self.version.sizeof_hdr as u64 + 4))
    }

    /// The slope and the intercept that turn the file's numbers into values, if they change them.
    pub(super) fn scaling(&self) -> Option<[f64; 2]> {
        let [slope, intercept] = self.numbers(self.version.scl_slope);
        let scaling = [slope, if intercept.is_finite() { intercept } else { 0.0 }];
        (slope.is_finite() && slope != 0.0 && scaling != [1.0, 0.0]).then_some(scaling)
    }

    pub(super) fn spacing(&self, notes: &mut Vec<String>) -> [f64; 3] {
        let [_, given @ ..] = self.numbers::<4>(self.version.pixdim);
        let spacing = given.map(|step| if step.is_normal() { step.abs() } else { 1.0 });
        if !given.iter().all(|step| step.is_normal()) {
            notes.push(format!("the spacing {given:?} was taken as {spacing:?}"));
        }
        spacing
    }

    /// The rows of the matrix from a voxel's index to the world: the sform, or else the qform, or else the spacing.
    pub(super) fn pose(&self, spacing: [f64; 3]) -> Result<[[f64; 4]; 4]> {
        let [qform_code, sform_code] = self.numbers(self.version.qform_code);
        let [b, c, d, x, y, z, sform @ ..] = self.numbers::<18>(self.version.quatern_b);
        let (name, matrix) = if sform_code > 0.0 {
            let mut rows = DMat4::IDENTITY.to_cols_array();
            rows[..sform.len()].copy_from_slice(&sform);
            ("sform", DMat4::from_cols_array(&rows).transpose())
        } else if qform_code > 0.0 {
            let [qfac] = self.numbers(self.version.pixdim);
            let scale = DVec3::from(spacing) * DVec3::new(1.0, 1.0, if qfac < 0.0 { -1.0 } else { 1.0 });
            let rotation = unit_quaternion(DVec3::new(b, c, d));
            ("qform", DMat4::from_scale_rotation_translation(scale, rotation, DVec3::new(x, y, z)))
        } else {
            return Ok(DMat4::from_scale(spacing.into()).to_cols_array_2d());
        };
        let rows = matrix.transpose().to_cols_array_2d();
        let refusal = |flaw: &str| {
            Error::file(format!("its {name} matrix {:?} {flaw}", &rows[..3]))
                .with_help(format!("set its {name}_code to 0 to do without that matrix"))
        };
        if !matrix.is_finite() {
            return Err(refusal("is not finite"));
        }
        let [i, j, k] = [0, 1, 2].map(|axis| matrix.col(axis).truncate().normalize_or_zero());
        if DMat3::from_cols(i, j, k).determinant().abs() < MIN_DETERMINANT {
            return Err(refusal("is singular"));
        }
        Ok(rows)
    }
}

/// The file leaves out the real part. At a half turn that is zero, and the root would magnify the rounding
/// of the rest.
fn unit_quaternion(imaginary: DVec3) -> DQuat {
    let square = 1.0 - imaginary.length_squared();
    let real = if square < 1e-7 { 0.0 } else { square.sqrt() };
    DQuat::from_vec4(imaginary.extend(real)).normalize()
}
