// A Vulkan loader that passes every call to the one at REAL, but misbehaves while certain files are in the working folder:
// `no-size` makes the window 0×0, as some desktops do to a minimised one, and `lost` loses its surface once.
// With `stuck` each device says that it is a GPU, and does none of the work from its fifth submission on.

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

typedef void* Lookup(void*, const char*);
typedef int Acquire(void*, uint64_t, uint64_t, uint64_t, uint64_t, uint32_t*);
typedef int Capabilities(void*, uint64_t, uint32_t*);
typedef int Submit(void*, uint32_t, const void*, uint64_t);
typedef void Properties(void*, uint32_t*);
enum { DISCRETE_GPU = 2, SURFACE_LOST = -1000000000, OUT_OF_DATE = -1000001004 };

static Lookup* real_device_lookup;
static Acquire* real_acquire;
static Capabilities* real_capabilities;
static Submit* real_submit;
static Properties* real_properties;

static int acquire(void* device, uint64_t swapchain, uint64_t timeout, uint64_t semaphore, uint64_t fence, uint32_t* index) {
    if (unlink("lost") == 0) return SURFACE_LOST;
    if (access("no-size", F_OK) == 0) return OUT_OF_DATE;
    return real_acquire(device, swapchain, timeout, semaphore, fence, index);
}

// After two counts come the current, the least and the greatest size.
static int capabilities(void* adapter, uint64_t surface, uint32_t* fields) {
    int status = real_capabilities(adapter, surface, fields);
    if (access("no-size", F_OK) == 0) memset(fields + 2, 0, 6 * sizeof *fields), unlink("no-size-unseen");
    return status;
}

static int submit(void* queue, uint32_t count, const void* submissions, uint64_t fence) {
    static int so_far;
    return access("stuck", F_OK) == 0 && ++so_far >= 5 ? 0 : real_submit(queue, count, submissions, fence);
}

// The kind of device follows four other numbers.
static void properties(void* adapter, uint32_t* fields) {
    real_properties(adapter, fields);
    if (access("stuck", F_OK) == 0) fields[4] = DISCRETE_GPU;
}

template <class F> static void* wrap(void* found, F*& real, F* own) { return found ? (real = (F*)found, (void*)own) : found; }

static void* device_lookup(void* device, const char* name) {
    void* found = real_device_lookup(device, name);
    if (!strcmp(name, "vkQueueSubmit2")) return wrap(found, real_submit, submit);
    return strcmp(name, "vkAcquireNextImageKHR") ? found : wrap(found, real_acquire, acquire);
}

extern "C" void* vkGetInstanceProcAddr(void* instance, const char* name) {
    static Lookup* real = (Lookup*)dlsym(dlopen(REAL, RTLD_NOW), "vkGetInstanceProcAddr");
    void* found = real(instance, name);
    if (!strcmp(name, "vkGetDeviceProcAddr")) return wrap(found, real_device_lookup, device_lookup);
    if (!strcmp(name, "vkGetPhysicalDeviceProperties")) return wrap(found, real_properties, properties);
    return strcmp(name, "vkGetPhysicalDeviceSurfaceCapabilitiesKHR") ? found : wrap(found, real_capabilities, capabilities);
}
