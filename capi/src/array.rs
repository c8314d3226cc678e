//! An array of the program's: where its elements are, and whose memory that is.

use std::ffi::c_void;

use cugraft::{
    Attribute, Error, Number, Result, Source,
    interop::cuda::{Allocation, SharedContext},
};
use cugraft_error::ErrorExt;

use crate::{arguments::non_null, element::Element, object::SPELLING, os};

#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    /// In bytes.
    stride: usize,
}

/// How an array's elements lie in memory.
#[derive(Clone)]
pub(crate) struct Layout {
    element: Element,
    /// The x axis comes first, as in CUDA.
    axes: Vec<Axis>,
    /// From the start of the first element to the end of the last.
    bytes: usize,
}

impl Layout {
    /// A field has three.
    pub(crate) const MAX_AXES: usize = 3;

    /// A stride that is 0 or missing leaves no gap after the axis before.
    pub(crate) fn new(element: Element, sizes: &[usize], strides: &[usize]) -> Result<Self> {
        assert!(sizes.len() <= Self::MAX_AXES, "the caller has checked the axes");
        let too_large = || {
            Error::input(format!("an array of {sizes:?} elements is larger than any memory"))
                .with_help("see whether a count or a stride is negative")
        };
        let fitting =
            |bytes: Option<usize>| bytes.filter(|&it| isize::try_from(it).is_ok()).ok_or_else(too_large);
        let mut axes = Vec::with_capacity(sizes.len());
        let mut next_stride = element.bytes();
        let mut bytes = element.bytes();
        for (index, &len) in sizes.iter().enumerate() {
            let stride = strides.get(index).copied().filter(|&it| it != 0).unwrap_or(next_stride);
            if len > 1 {
                check_stride(stride, element)?;
            }
            next_stride = fitting(stride.checked_mul(len.max(1)))?;
            bytes = fitting(bytes.checked_add(next_stride - stride))?;
            axes.push(Axis { len, stride });
        }
        check_no_overlap(&axes, element)?;
        Ok(Self { element, axes, bytes: if sizes.contains(&0) { 0 } else { bytes } })
    }

    /// Fails where the numbers of each element would pass for one more axis of a grid.
    pub(crate) fn check_grid(&self, attribute: Attribute) -> Result<()> {
        let wanted = match attribute {
            _ if self.element.len == 1 => return Ok(()),
            Attribute::Image | Attribute::Texture | Attribute::Harmonics if self.axes.len() != 2 => {
                "a 2D grid"
            }
            Attribute::Heights => "a 2D grid of single numbers",
            Attribute::Field if self.axes.len() != 3 => "a 3D grid",
            _ => return Ok(()),
        };
        let sizes = Vec::from_iter(self.axes.iter().map(|axis| axis.len.to_string())).join(" × ");
        let (name, len) = (attribute.name(SPELLING), self.element.len);
        Err(Error::input(format!("`{name}` must be {wanted}, not {sizes} elements of {len} numbers"))
            .with_help("give a grid's sizes by cugraft_set_grid, or in C++ by Span::grid"))
    }

    /// The axes in the order of the Rust library's shape for `attribute`, with strides in numbers.
    fn source_axes(&self, attribute: Option<Attribute>) -> Vec<(usize, isize)> {
        use Attribute::*;
        let number = self.element.number;
        let mut axes =
            Vec::from_iter(self.axes.iter().map(|it| (it.len, (it.stride / number.bytes()) as isize)));
        // The shape of a field and of its values is (X, Y, Z), and any other has its rows first.
        let has_values = matches!(attribute, Some(Colours | VertexColours | Scalars | VertexScalars));
        if !(attribute == Some(Field) || has_values && axes.len() == 3) {
            axes.reverse();
        }
        let is_spatial = matches!(attribute, Some(Vertices | Normals | Vectors | Poses | Scales));
        axes.extend(if is_spatial && self.element.len == 4 { vec![(3, 1)] } else { self.element.axes() });
        axes
    }

    /// Zeros with this layout's shape.
    pub(crate) fn zeros(&self, attribute: Attribute) -> Source<'static> {
        Source::zeros(&Vec::from_iter(self.source_axes(Some(attribute)).iter().map(|axis| axis.0)))
    }

    /// A copy of the elements at `first` with no gaps, and its layout.
    ///
    /// # Safety
    ///
    /// The host can read them.
    unsafe fn pack(&self, first: *const u8) -> Result<(Vec<u64>, Self)> {
        let packed = Self::new(self.element, &Vec::from_iter(self.axes.iter().map(|axis| axis.len)), &[])?;
        let mut words = Vec::new();
        words.try_reserve_exact(packed.bytes.div_ceil(8)).map_err(|cause| {
            Error::out_of_memory(format!("cannot copy an array of {} bytes", packed.bytes)).caused_by(cause)
        })?;
        words.resize(packed.bytes.div_ceil(8), 0);
        let [x, y, z] = [0, 1, 2].map(|index| *self.axes.get(index).unwrap_or(&Axis { len: 1, stride: 0 }));
        let each = self.element.bytes();
        // A row with no gaps is one run of bytes.
        let (runs, run_bytes) = if x.stride == each { (1, x.len * each) } else { (x.len, each) };
        let offsets = (0..z.len)
            .flat_map(|slice| (0..y.len).map(move |row| slice * z.stride + row * y.stride))
            .flat_map(|row| (0..runs).map(move |run| row + run * x.stride));
        let bytes = &mut bytemuck::cast_slice_mut::<_, u8>(&mut words)[..packed.bytes];
        for (run, offset) in bytes.chunks_exact_mut(run_bytes.max(1)).zip(offsets) {
            // SAFETY: the caller's promise.
            run.copy_from_slice(unsafe { std::slice::from_raw_parts(first.add(offset), run_bytes) });
        }
        Ok((words, packed))
    }
}

fn check_stride(stride: usize, element: Element) -> Result<()> {
    let each = element.number.bytes();
    if stride.is_multiple_of(each) {
        return Ok(());
    }
    Err(Error::input(format!("a stride of {stride} bytes is no multiple of a number's {each}"))
        .with_help("a stride is in bytes, such as `sizeof(Particle)`"))
}

/// Elements that share bytes come of a stride that was given in elements, or of the wrong type.
fn check_no_overlap(axes: &[Axis], element: Element) -> Result<()> {
    let mut by_stride = Vec::from_iter(axes.iter().filter(|axis| axis.len > 1));
    by_stride.sort_by_key(|axis| axis.stride);
    let mut needed = element.bytes();
    for &Axis { len, stride } in by_stride {
        if stride < needed {
            return Err(Error::input(format!(
                "a stride of {stride} bytes is less than the {needed} that it must pass"
            ))
            .with_help("a stride is in bytes, such as `sizeof(Particle)`, and 0 means no gaps"));
        }
        needed += (len - 1) * stride;
    }
    Ok(())
}

enum Memory {
    /// A copy of pageable host memory, which the program may free as soon as the call returns.
    Copied(Vec<u64>),
    /// CUDA's memory, which the program's stream may still be writing. With no device it is pinned on the host.
    Cuda { address: u64, device: Option<usize>, allocation_id: u64 },
}

/// An array that has been checked, and waits to be read.
pub(crate) struct Array {
    layout: Layout,
    memory: Memory,
}

impl Array {
    /// `name` is for messages. With no `cuda`, the viewer runs on the CPU.
    ///
    /// # Safety
    ///
    /// If `data` is pageable host memory, it has the layout's elements.
    pub(crate) unsafe fn new(
        name: &str,
        data: *const c_void,
        layout: Layout,
        cuda: Option<&SharedContext>,
    ) -> Result<Self> {
        if layout.bytes == 0 {
            return Ok(Self { layout, memory: Memory::Copied(Vec::new()) });
        }
        let address = non_null(name, data)?.as_ptr() as u64;
        let number = layout.element.number;
        if !address.is_multiple_of(number.bytes() as u64) {
            return Err(Error::input(format!(
                "`{name}` is at {address:#x}, which is not aligned for {}",
                number.name()
            )));
        }
        if let Some(Allocation { device, id, .. }) = allocation_with(name, address, &layout, cuda)? {
            return Ok(Self { layout, memory: Memory::Cuda { address, device, allocation_id: id } });
        }
        os::check_readable(name, address, layout.bytes as u64)?;
        // SAFETY: the caller's promise.
        let (words, layout) = unsafe { layout.pack(data.cast()) }?;
        Ok(Self { layout, memory: Memory::Copied(words) })
    }

    /// Whether it must be read in the order of the program's stream.
    pub(crate) fn follows_stream(&self) -> bool {
        matches!(self.memory, Memory::Cuda { .. })
    }

    /// Whether the host reads it, and so must first wait for that stream.
    pub(crate) fn is_pinned(&self) -> bool {
        matches!(self.memory, Memory::Cuda { device: None, .. })
    }

    /// Its value, if it is one integer that has been copied.
    pub(crate) fn as_integer(&self) -> Option<i128> {
        let Memory::Copied(words) = &self.memory else { return None };
        let number = self.layout.element.number;
        let word = *words.first().filter(|_| self.layout.bytes == number.bytes())?;
        match number {
            Number::U8 | Number::U16 | Number::U32 | Number::U64 => Some(word.into()),
            Number::I8 => Some((word as i8).into()),
            Number::I16 => Some((word as i16).into()),
            Number::I32 => Some((word as i32).into()),
            Number::I64 => Some((word as i64).into()),
            _ => None,
        }
    }

    /// The array as `attribute`, or as a camera's numbers. It fails if the memory has been freed since it was given.
    /// After the session has taken it, the program's stream must wait for that.
    pub(crate) fn source(
        &self,
        name: &str,
        attribute: Option<Attribute>,
        cuda: Option<&SharedContext>,
    ) -> Result<Source<'_>> {
        let (address, device) = match self.memory {
            Memory::Copied(ref words) => (words.as_ptr() as u64, None),
            Memory::Cuda { address, device, allocation_id } => {
                let allocation = allocation_with(name, address, &self.layout, cuda)?;
                if allocation.is_none_or(|it| it.id != allocation_id) {
                    return Err(Error::input(format!("`{name}` was freed before a frame had read it"))
                        .with_help("keep CUDA's memory until the next cugraft_draw has returned"));
                }
                (address, device)
            }
        };
        let axes = self.layout.source_axes(attribute);
        // SAFETY: the elements lie in a copy that this borrows, or in an allocation that is freed in stream order.
        unsafe { Source::from_raw(address, device, self.layout.element.number, &axes) }
    }
}

/// CUDA's allocation at `address`, if there is one. It must hold all of the array.
fn allocation_with(
    name: &str,
    address: u64,
    layout: &Layout,
    cuda: Option<&SharedContext>,
) -> Result<Option<Allocation>> {
    let Some(cuda) = cuda else { return Ok(None) };
    let Some(allocation) = cuda.allocation_at(address)? else { return Ok(None) };
    let bytes = layout.bytes as u64;
    let room = allocation.range.end.saturating_sub(address);
    let problem = if bytes > room {
        format!("its allocation ends after {room}")
    } else if cuda.allocation_at(address + bytes - 1)?.is_none() {
        "the last of those is not mapped".into()
    } else {
        return Ok(Some(allocation));
    };
    Err(Error::input(format!("`{name}` reaches {bytes} bytes, and {problem}"))
        .with_help("a count is in elements, and a stride in bytes"))
}
