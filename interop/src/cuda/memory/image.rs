//! An imported image, as a CUDA array and a surface.

use std::{fmt, mem, ptr, sync::Arc};

use cudarc::driver::{CudaContext, sys};

use super::{
    Import, Memory,
    region::{Backing, Region},
    sealed::HasRegion,
};
use crate::{
    Result,
    cuda::{
        Doing,
        context::{Guarded, Handle},
    },
};

/// CUDA's side of a [`SharedImage`](crate::SharedImage). A clone is the same image.
///
/// A kernel takes it as a [`Surface`](crate::cuda::Surface). A copy sees its rows packed from the top
/// down, as values of any type.
#[derive(Clone)]
pub struct Image(pub(in crate::cuda) Arc<Array>);

/// What a pixel is made of.
#[derive(Clone, Copy)]
pub(crate) struct Texel {
    pub(crate) channels: u32,
    pub(crate) channel_bytes: usize,
    pub(crate) is_float: bool,
}

pub(in crate::cuda) struct Array {
    pub(in crate::cuda) row_bytes: usize,
    pub(in crate::cuda) rows: usize,
    objects: Guarded<Objects>,
}

/// Fields drop in order, each before what it was made from.
struct Objects {
    surface: Handle<sys::CUsurfObject>,
    /// It belongs to `_levels`.
    level: usize,
    _levels: Handle<sys::CUmipmappedArray>,
    _import: Import,
}

impl Array {
    pub(in crate::cuda) fn context(&self) -> &Arc<CudaContext> {
        self.objects.context()
    }

    pub(in crate::cuda) fn raw(&self) -> sys::CUarray {
        self.objects.level as sys::CUarray
    }

    pub(in crate::cuda) fn surface(&self) -> u64 {
        self.objects.surface.raw()
    }
}

impl Image {
    /// `is_attachment` says whether the other API may draw into it, which changes its tiling.
    pub(crate) fn mapped(
        context: &Arc<CudaContext>,
        import: Import,
        [width, height]: [usize; 2],
        texel: Texel,
        is_attachment: bool,
    ) -> Result<Self> {
        use sys::CUarray_format::*;
        let description = sys::CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC {
            offset: 0,
            arrayDesc: sys::CUDA_ARRAY3D_DESCRIPTOR {
                Width: width,
                Height: height,
                Depth: 0,
                Format: match (texel.channel_bytes, texel.is_float) {
                    (1, _) => CU_AD_FORMAT_UNSIGNED_INT8,
                    (2, false) => CU_AD_FORMAT_UNSIGNED_INT16,
                    (2, true) => CU_AD_FORMAT_HALF,
                    (_, false) => CU_AD_FORMAT_UNSIGNED_INT32,
                    (_, true) => CU_AD_FORMAT_FLOAT,
                },
                NumChannels: texel.channels,
                Flags: sys::CUDA_ARRAY3D_SURFACE_LDST
                    | if is_attachment { sys::CUDA_ARRAY3D_COLOR_ATTACHMENT } else { 0 },
            },
            numLevels: 1,
            reserved: [0; 16],
        };
        let doing = "map Vulkan's image";
        let mut level = ptr::null_mut();
        // SAFETY: the import is live, the outputs are valid, and each object is paired with the call
        // that destroys it. All zeros describe an array, and the driver wants the unused bytes zero.
        let (levels, surface) = unsafe {
            let levels = Handle::create(
                |raw| sys::cuExternalMemoryGetMappedMipmappedArray(raw, import.raw(), &description),
                sys::cuMipmappedArrayDestroy,
            )
            .doing(doing)?;
            sys::cuMipmappedArrayGetLevel(&mut level, levels.raw(), 0).doing(doing)?;
            let mut resource: sys::CUDA_RESOURCE_DESC = mem::zeroed();
            resource.res.array.hArray = level;
            let surface =
                Handle::create(|raw| sys::cuSurfObjectCreate(raw, &resource), sys::cuSurfObjectDestroy);
            (levels, surface.doing(doing)?)
        };
        Ok(Self(Arc::new(Array {
            row_bytes: width * texel.channels as usize * texel.channel_bytes,
            rows: height,
            objects: Guarded::new(
                context,
                Objects { surface, level: level as usize, _levels: levels, _import: import },
            ),
        })))
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} rows of {} bytes)", self.0.rows, self.0.row_bytes)
    }
}

impl HasRegion for Image {
    fn region(&self) -> Region {
        Region { place: Backing::Image(self.0.clone()), offset: 0, bytes: self.0.row_bytes * self.0.rows }
    }
}

impl<T> Memory<T> for Image {}
