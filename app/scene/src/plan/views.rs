//! Which pointers may point into which buffers.

use cugraft_kernels::{Family, Type};

use crate::{buffers::SceneBuffer, lowering::PointerView};

/// The types that the scene has named.
#[derive(Clone, Copy)]
pub(super) struct Views<'a> {
    pub(super) types: &'a [Type],
    /// The indices of each `T*` and its `const T*`.
    pub(super) pointer_types: &'a [[usize; 2]],
}

impl Views<'_> {
    /// In bytes, for a pointer to `wanted`. `is_own` says that the pointer is the scene's.
    pub(super) fn offset(
        self,
        buffer: &SceneBuffer,
        view: PointerView,
        wanted: &Type,
        is_own: bool,
    ) -> Result<u64, String> {
        let name = &buffer.name.value;
        let held = &buffer.element;
        let seen = view.cast.map_or(held, |cast| &self.types[cast]);
        let offset = view.offset.saturating_mul(if view.counts_in_cast { seen } else { held }.bytes.into());
        let bytes = buffer.count * u64::from(held.bytes);
        // Most often two arguments are swapped, and the kernel would run past the buffer's end. Indices are
        // often plain `uint`.
        let widens = is_own && held.family == Family::Floating && held.lanes < wanted.lanes;
        match view.cast {
            None if widens || !self.can_view(held, wanted) => Err(mismatch(name, held, wanted)),
            Some(_) if seen.family != Family::Void && !self.can_view(seen, wanted) => {
                Err(format!("but `{name}` is cast to {seen}*"))
            }
            _ if offset > 0 && offset.saturating_add(wanted.bytes.into()) > bytes => Err(format!(
                "but {offset} bytes into buffer `{name}`, which has {bytes}, there is no room for one"
            )),
            _ if !offset.is_multiple_of(wanted.align.into()) => Err(format!(
                "which is aligned to {} bytes, but its offset in `{name}` is {offset}",
                wanted.align
            )),
            _ => Ok(offset),
        }
    }

    /// Whether it is known to be a pointer to `const`.
    pub(super) fn is_const_pointer(self, kind: &Type) -> bool {
        self.pointer_types.iter().any(|&[_, to_const]| self.types[to_const].name == kind.name)
    }

    /// Whether a kernel may take a buffer of `held` as a pointer to `seen`. It lets through what is
    /// usually meant, such as `float*` for `float3`, and stops what garbles, such as `float3*` for `float4`.
    fn can_view(self, held: &Type, seen: &Type) -> bool {
        let is_integer = |kind: &Type| matches!(kind.family, Family::Signed | Family::Unsigned);
        let adds_const = |pair: &[usize; 2]| pair.map(|it| &self.types[it].name) == [&held.name, &seen.name];
        match (held.family, seen.family) {
            (_, Family::Void) => true,
            (Family::Other, Family::Other) => {
                held.name == seen.name || self.pointer_types.iter().any(adds_const)
            }
            _ if held.is_pointer => is_integer(seen) && seen.lanes == 1 && seen.bytes == held.bytes,
            (Family::Other, _) | (_, Family::Other) => held.bytes == seen.bytes,
            _ => {
                (held.family == seen.family || is_integer(held) && is_integer(seen))
                    && held.lane_bytes() == seen.lane_bytes()
                    && (held.lanes == seen.lanes || held.lanes == 1 || seen.lanes == 1)
            }
        }
    }
}

/// Why buffer `name` of `held` is no pointer to `wanted`, and what to try.
fn mismatch(name: &str, held: &Type, wanted: &Type) -> String {
    let advice = match (held.is_pointer, wanted.is_pointer) {
        (false, false) => format!("if that is meant, write `({wanted}*){name}`"),
        (false, true) => "it takes a buffer of pointers, whose `points_to` can list buffers".into(),
        (true, false) => format!("the buffer is a {held}*, and `{name}[0]` is its first pointer"),
        (true, true) => "give the buffer the type of the kernel's pointers".into(),
    };
    format!("but buffer `{name}` holds {held}; {advice}")
}
