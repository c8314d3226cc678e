// A Vulkan loader that passes every call to the one at REAL, but misbehaves while certain files are in the working folder:
// `no-size` makes the window 0×0, as some desktops do to a minimised one, and `lost` loses its surface once.
// With `stuck` each device says that it is a GPU, and does none of the work from its fifth submission on.
// With `data-centre` each says that it is an H200, and every graphics pipeline adds a byte to that file.
// `present-fails` makes one present fail. With `device-lost` the fifth submission loses the device.
// A wait with no timeout then never returns, nor with `idle-hangs` does a wait for idleness.
// With `no-int64` no device has 64-bit integers in its shaders.
// With `calls`, each graphics pipeline, draw, and binding of vertices or indices adds a line to that file.
// With `positions`, that file gets every position that a vertex shader emits: see transform_feedback.h.

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <set>

#include "transform_feedback.h"

typedef void* Lookup(void*, const char*);
typedef int Acquire(void*, uint64_t, uint64_t, uint64_t, uint64_t, uint32_t*);
typedef int Capabilities(void*, uint64_t, uint32_t*);
typedef int Submit(void*, uint32_t, const void*, uint64_t);
typedef void Properties(void*, uint32_t*);
typedef int Pipelines(void*, uint64_t, uint32_t, const void*, const void*, uint64_t*);
typedef int Present(void*, const void*);
typedef int WaitSemaphores(void*, const void*, uint64_t);
typedef int WaitFences(void*, uint32_t, const uint64_t*, uint32_t, uint64_t);
typedef int CounterValue(void*, uint64_t, uint64_t*);
typedef int WaitIdle(void*);
typedef void Features(void*, uint32_t*);
typedef int CreateBuffer(void*, const feedback::BufferInfo*, const void*, uint64_t*);
typedef int CreateModule(void*, const feedback::ModuleInfo*, const void*, uint64_t*);
typedef void DrawIndirect(void*, uint64_t, uint64_t, uint32_t, uint32_t);
typedef void DestroyDevice(void*, const void*);
enum { DISCRETE_GPU = 2, OUT_OF_MEMORY = -1, DEVICE_LOST = -4 };
enum { SURFACE_LOST = -1000000000, OUT_OF_DATE = -1000001004 };

static Lookup* real_device_lookup;
static Acquire* real_acquire;
static Capabilities* real_capabilities;
static Submit* real_submit;
static Properties* real_properties;
static Pipelines* real_pipelines;
static Present* real_present;
static WaitSemaphores* real_wait_semaphores;
static WaitFences* real_wait_fences;
static CounterValue* real_counter_value;
static WaitIdle *real_queue_idle, *real_device_idle;
static Features* real_features;
static feedback::CreateDevice* real_create_device;
static CreateBuffer* real_create_buffer;
static CreateModule* real_create_module;
static DrawIndirect* real_draw_indirect;
static DestroyDevice* real_destroy_device;
static std::atomic<bool> is_lost;
// The buffers whose memory a kernel can reach.
static std::set<uint64_t> shared_buffers;
static std::mutex shared_buffers_mutex;

static bool exists(const char* name) { return access(name, F_OK) == 0; }

static void log_call(const char* line) {
    if (!exists("calls")) return;
    FILE* file = fopen("calls", "a");
    fprintf(file, "%s\n", line);
    fclose(file);
}

static int lost_or_hang(bool hangs) {
    while (hangs) pause();
    return DEVICE_LOST;
}

static int acquire(void* device, uint64_t swapchain, uint64_t timeout, uint64_t semaphore, uint64_t fence, uint32_t* index) {
    if (unlink("lost") == 0) return SURFACE_LOST;
    if (exists("no-size")) return OUT_OF_DATE;
    return real_acquire(device, swapchain, timeout, semaphore, fence, index);
}

// After two counts come the current, the least and the greatest size.
static int capabilities(void* adapter, uint64_t surface, uint32_t* fields) {
    int status = real_capabilities(adapter, surface, fields);
    if (exists("no-size")) memset(fields + 2, 0, 6 * sizeof *fields), unlink("no-size-unseen");
    return status;
}

static int submit(void* queue, uint32_t count, const void* submissions, uint64_t fence) {
    static int so_far;
    if (exists("stuck") && ++so_far >= 5) return 0;
    if (exists("device-lost") && ++so_far >= 5) is_lost = true;
    return is_lost ? DEVICE_LOST : real_submit(queue, count, submissions, fence);
}

static int present(void* queue, const void* info) {
    return unlink("present-fails") == 0 ? OUT_OF_MEMORY : real_present(queue, info);
}

static int wait_semaphores(void* device, const void* info, uint64_t timeout) {
    return is_lost ? lost_or_hang(timeout == UINT64_MAX) : real_wait_semaphores(device, info, timeout);
}

static int wait_fences(void* device, uint32_t count, const uint64_t* fences, uint32_t all, uint64_t timeout) {
    if (is_lost) return lost_or_hang(timeout == UINT64_MAX);
    return real_wait_fences(device, count, fences, all, timeout);
}

static int counter_value(void* device, uint64_t semaphore, uint64_t* value) {
    return is_lost ? DEVICE_LOST : real_counter_value(device, semaphore, value);
}

// The real device must be idle all the same, because the caller goes on to destroy what it uses.
template <WaitIdle** real> static int wait_idle(void* handle) {
    int status = (*real)(handle);
    return is_lost ? lost_or_hang(exists("idle-hangs")) : status;
}

static int pipelines(void* device, uint64_t cache, uint32_t count, const void* infos,
                     const void* allocator, uint64_t* made) {
    int file = open("data-centre", O_WRONLY | O_APPEND);
    for (uint32_t i = 0; file >= 0 && i < count; ++i)
        if (write(file, ".", 1) != 1) return OUT_OF_MEMORY;
    if (file >= 0) close(file);
    for (uint32_t i = 0; i < count; ++i) log_call("graphics pipeline");
    return real_pipelines(device, cache, count, infos, allocator, made);
}

// The kind of device follows four other numbers, and its name follows that.
static void properties(void* adapter, uint32_t* fields) {
    real_properties(adapter, fields);
    if (exists("stuck") || exists("data-centre")) fields[4] = DISCRETE_GPU;
    if (exists("data-centre")) strcpy((char*)(fields + 5), "NVIDIA H200");
}

// After the type and the chain's pointer come the features, of which `shaderInt64` is the 41st.
static void features(void* adapter, uint32_t* fields) {
    real_features(adapter, fields);
    if (exists("no-int64")) fields[4 + 40] = 0;
}

static int create_device(void* adapter, const feedback::DeviceInfo* info, const void* allocator, void** made) {
    if (exists("positions")) return feedback::create_device(real_create_device, adapter, *info, made);
    return real_create_device(adapter, info, allocator, made);
}

static void destroy_device(void* device, const void* allocator) {
    if (exists("positions")) feedback::close_device();
    real_destroy_device(device, allocator);
}

// Only a buffer for external memory has a chained structure.
static int create_buffer(void* device, const feedback::BufferInfo* info, const void* allocator, uint64_t* made) {
    const int status = real_create_buffer(device, info, allocator, made);
    std::lock_guard<std::mutex> lock(shared_buffers_mutex);
    shared_buffers.erase(*made);
    if (info->next) {
        log_call("shared buffer");
        shared_buffers.insert(*made);
    }
    return status;
}

static int create_module(void* device, const feedback::ModuleInfo* info, const void* allocator, uint64_t* made) {
    if (!exists("positions")) return real_create_module(device, info, allocator, made);
    const std::vector<uint32_t> code = feedback::capturing(*info);
    const feedback::ModuleInfo patched = {info->type, info->next, info->flags, 4 * code.size(), code.data()};
    return real_create_module(device, &patched, allocator, made);
}

static void draw_indirect(void* commands, uint64_t buffer, uint64_t offset, uint32_t count, uint32_t stride) {
    std::lock_guard<std::mutex> lock(shared_buffers_mutex);
    log_call(shared_buffers.count(buffer) ? "draw from a shared buffer" : "draw");
    if (exists("positions")) feedback::begin_draw(commands);
    real_draw_indirect(commands, buffer, offset, count, stride);
    if (exists("positions")) feedback::end_draw(commands);
}

// Stands for every other command that draws, or binds vertices or indices.
static void other_drawing_command() { log_call("another drawing command"); }

static bool starts_with(const char* text, const char* start) { return !strncmp(text, start, strlen(start)); }

template <class F> static void* wrap(void* found, F*& real, F* own) { return found ? (real = (F*)found, (void*)own) : found; }

static void* device_lookup(void* device, const char* name) {
    void* found = real_device_lookup(device, name);
    if (!strcmp(name, "vkQueueSubmit2")) return wrap(found, real_submit, submit);
    if (!strcmp(name, "vkQueuePresentKHR")) return wrap(found, real_present, present);
    if (!strcmp(name, "vkWaitSemaphores")) return wrap(found, real_wait_semaphores, wait_semaphores);
    if (!strcmp(name, "vkWaitForFences")) return wrap(found, real_wait_fences, wait_fences);
    if (!strcmp(name, "vkGetSemaphoreCounterValue")) return wrap(found, real_counter_value, counter_value);
    if (!strcmp(name, "vkQueueWaitIdle")) return wrap(found, real_queue_idle, wait_idle<&real_queue_idle>);
    if (!strcmp(name, "vkDeviceWaitIdle")) return wrap(found, real_device_idle, wait_idle<&real_device_idle>);
    if (!strcmp(name, "vkCreateGraphicsPipelines")) return wrap(found, real_pipelines, pipelines);
    if (!strcmp(name, "vkDestroyDevice")) return wrap(found, real_destroy_device, destroy_device);
    if (!strcmp(name, "vkCreateBuffer")) return wrap(found, real_create_buffer, create_buffer);
    if (!strcmp(name, "vkCreateShaderModule")) return wrap(found, real_create_module, create_module);
    if (!strcmp(name, "vkCmdDrawIndirect")) return wrap(found, real_draw_indirect, draw_indirect);
    for (const char* start : {"vkCmdDraw", "vkCmdBindIndexBuffer", "vkCmdBindVertexBuffers"})
        if (exists("calls") && starts_with(name, start)) return (void*)other_drawing_command;
    return strcmp(name, "vkAcquireNextImageKHR") ? found : wrap(found, real_acquire, acquire);
}

extern "C" void* vkGetInstanceProcAddr(void* instance, const char* name) {
    static Lookup* real = (Lookup*)dlsym(dlopen(REAL, RTLD_NOW), "vkGetInstanceProcAddr");
    void* found = real(instance, name);
    if (!strcmp(name, "vkCreateDevice")) return wrap(found, real_create_device, create_device);
    if (!strcmp(name, "vkGetPhysicalDeviceFeatures2")) return wrap(found, real_features, features);
    if (!strcmp(name, "vkGetDeviceProcAddr")) feedback::lookup = (Lookup*)found;
    if (!strcmp(name, "vkGetDeviceProcAddr")) return wrap(found, real_device_lookup, device_lookup);
    if (!strcmp(name, "vkGetPhysicalDeviceProperties")) return wrap(found, real_properties, properties);
    return strcmp(name, "vkGetPhysicalDeviceSurfaceCapabilitiesKHR") ? found : wrap(found, real_capabilities, capabilities);
}
