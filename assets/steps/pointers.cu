// Stores up to 16 pointers in a table from element `first` on, with a thread for each. `nulls` has a bit for each that is null.
namespace cugraft::pointers {

typedef const void* Pointer;

template <class... T> __device__ inline Pointer own_pointer(unsigned nulls, T... given) {
    const Pointer all[] = {given...};
    return nulls >> threadIdx.x & 1 ? nullptr : all[threadIdx.x];
}

__global__ void store(void* table, size_t first, unsigned nulls,
                      Pointer p0, Pointer p1, Pointer p2, Pointer p3, Pointer p4, Pointer p5, Pointer p6, Pointer p7,
                      Pointer p8, Pointer p9, Pointer p10, Pointer p11, Pointer p12, Pointer p13, Pointer p14, Pointer p15) {
    ((Pointer*)table)[first + threadIdx.x] = own_pointer(nulls, p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15);
}

// Raises the alarm if the table no longer has what `store` put there.
__global__ void verify(unsigned* alarm, const void* table, size_t first, unsigned nulls,
                       Pointer p0, Pointer p1, Pointer p2, Pointer p3, Pointer p4, Pointer p5, Pointer p6, Pointer p7,
                       Pointer p8, Pointer p9, Pointer p10, Pointer p11, Pointer p12, Pointer p13, Pointer p14, Pointer p15) {
    const Pointer wanted = own_pointer(nulls, p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, p12, p13, p14, p15);
    if (((const Pointer*)table)[first + threadIdx.x] != wanted) *alarm = 1;
}

}  // namespace cugraft::pointers
