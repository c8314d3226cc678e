// A CUDA driver for CUDA VERSION with one GPU, whose memory is the host's. It runs no kernel but cugraft's own timestamp.
//
// One thread stands for every stream. A kernel whose name has `faulty` ruins the context with the status in the variable FAULT,
// and one with `endless` never ends. Contexts, graphs and stuck kernels are logged to `gpu.log` in the working folder.
//
// The same library is a Vulkan loader in front of the one at REAL. It makes the device there pass for this GPU, with timeline
// semaphores that really are shared. With the variable LOSE_DEVICE, the device does none of the work from its fifth
// submission on, and each wait says that it is lost.

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

typedef std::function<void()> Work;
typedef std::vector<Work> Graph;
struct KernelNode { std::string* function; unsigned shape[7]; void** arguments; };
struct Semaphore { void* device; uint64_t handle; };
struct SemaphoreNode { Semaphore** semaphore; uint64_t* value; };
enum { NOT_READY = 600, INVALID_VALUE = 1, DEVICE_LOST = -4, GPU_UUID = 7 };

static std::atomic<int> fault, pending;
static int context;

static void log_line(const char* text) {
    FILE* log = fopen("gpu.log", "a");
    fprintf(log, "%s\n", text), fclose(log);
}

static int queue(Work work) {
    static auto& lock = *new std::mutex;
    static auto& queued = *new std::deque<Work>;
    static std::once_flag started;
    std::call_once(started, [] {
        std::thread([] {
            for (;; --pending) {
                while (!pending) usleep(100);
                Work next = (std::unique_lock{lock}, queued.front());
                if (!fault) next();
                std::unique_lock{lock}, queued.pop_front();
            }
        }).detach();
    });
    std::lock_guard<std::mutex> guard(lock);
    return queued.push_back(work), ++pending, 0;
}

static int finish() {
    while (pending) usleep(100);
    return fault;
}

// What a launch does, with its arguments as they are now.
static Work launch_of(const std::string& name, void** arguments) {
    uint64_t* stamp = name == "cugraft_mark" ? *(uint64_t**)arguments[0] : nullptr;
    return [=] {
        timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        if (stamp) __atomic_store_n(stamp, now.tv_sec * 1000000000ull + now.tv_nsec, __ATOMIC_RELAXED);
        if (name.find("faulty") != name.npos) fault = atoi(getenv("FAULT"));
        if (name.find("endless") != name.npos)
            for (log_line("a kernel is stuck");;) pause();
    };
}

// Vulkan. Each struct is only as long as it is read here.

struct Chained { uint32_t type; Chained* next; };
struct WithHandle { Chained chain; uint64_t handle; uint64_t value; };
struct DeviceInfo { Chained chain; char queues_and_layers[32]; uint32_t extension_count; };
struct Extension { char name[256]; uint32_t version; };
enum { SIGNAL_INFO = 1000207005, VULKAN_1_1_PROPERTIES = 50, EXPORTABLE = 2 };

static Semaphore exported[1024];
static std::atomic<bool> is_lost;

template <class Result = int, class... Arguments> static Result real(const char* name, Arguments... arguments) {
    static void* loader = dlopen(REAL, RTLD_NOW);
    return ((Result (*)(Arguments...))dlsym(loader, name))(arguments...);
}

// As on a GPU, this wait knows nothing of a lost device.
static Work wait_of(SemaphoreNode node) {
    return [it = **node.semaphore, wanted = *node.value] {
        for (uint64_t value; real("vkGetSemaphoreCounterValue", it.device, it.handle, &value), value < wanted;) usleep(100);
    };
}

static Work signal_of(SemaphoreNode node) {
    Semaphore it = **node.semaphore;
    return [it, info = WithHandle{{SIGNAL_INFO}, it.handle, *node.value}] { real("vkSignalSemaphore", it.device, &info); };
}

static int extensions(void*, const char*, uint32_t* count, Extension* all) {
    if (all) all[0] = {"VK_KHR_external_memory_fd"}, all[1] = {"VK_KHR_external_semaphore_fd"};
    return *count = 2, 0;
}

static void properties(void* adapter, Chained* chain) {
    real("vkGetPhysicalDeviceProperties2", adapter, chain);
    for (; chain; chain = chain->next)
        if (chain->type == VULKAN_1_1_PROPERTIES) memset(chain + 1, GPU_UUID, 16);
}

static int create_device(void* adapter, DeviceInfo* info, void* allocator, void** made) {
    info->extension_count = 0;
    return real("vkCreateDevice", adapter, info, allocator, made);
}

static int create_semaphore(void* device, Chained* info, void* allocator, uint64_t* made) {
    if (info->next) info->next->next = nullptr;
    return real("vkCreateSemaphore", device, info, allocator, made);
}

static void buffer_properties(void*, void*, WithHandle* answer) { answer->handle = EXPORTABLE; }
static int export_handle(void* device, WithHandle* info, int* descriptor) {
    return exported[*descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC)] = {device, info->handle}, 0;
}

static int submit(void* queue, uint32_t count, void* submissions, uint64_t fence) {
    static int so_far;
    if (getenv("LOSE_DEVICE") && ++so_far >= 5) is_lost = true;
    return is_lost ? 0 : real("vkQueueSubmit2", queue, count, submissions, fence);
}

static int wait(void* device, void* info, uint64_t timeout) { return is_lost ? DEVICE_LOST : real("vkWaitSemaphores", device, info, timeout); }
static int signal(void* device, void* info) { return is_lost ? DEVICE_LOST : real("vkSignalSemaphore", device, info); }
static int value(void* device, uint64_t semaphore, uint64_t* to) {
    return is_lost ? DEVICE_LOST : real("vkGetSemaphoreCounterValue", device, semaphore, to);
}

static int wait_idle(void* queue) {
    if (is_lost) fputs("the stand-in sees the teardown\n", stderr);
    int status = real("vkQueueWaitIdle", queue);
    return is_lost ? DEVICE_LOST : status;
}

static void* own_function(const char* name);
static void* device_function(void* of, const char* name) { return own_function(name) ?: real<void*>("vkGetDeviceProcAddr", of, name); }

static void* own_function(const char* name) {
    const std::pair<const char*, void*> all[] = {
        {"vkEnumerateDeviceExtensionProperties", (void*)extensions}, {"vkGetPhysicalDeviceProperties2", (void*)properties},
        {"vkGetPhysicalDeviceExternalBufferProperties", (void*)buffer_properties}, {"vkCreateDevice", (void*)create_device},
        {"vkGetDeviceProcAddr", (void*)device_function}, {"vkCreateSemaphore", (void*)create_semaphore},
        {"vkGetMemoryFdKHR", (void*)export_handle}, {"vkGetSemaphoreFdKHR", (void*)export_handle},
        {"vkQueueSubmit2", (void*)submit}, {"vkWaitSemaphores", (void*)wait}, {"vkSignalSemaphore", (void*)signal},
        {"vkGetSemaphoreCounterValue", (void*)value}, {"vkQueueWaitIdle", (void*)wait_idle},
    };
    for (auto& own : all)
        if (!strcmp(name, own.first)) return own.second;
    return nullptr;
}

extern "C" void* vkGetInstanceProcAddr(void* of, const char* name) {
    return own_function(name) ?: real<void*>("vkGetInstanceProcAddr", of, name);
}

// CUDA.

template <class T> static int give(T* to, T value) { return *to = value, 0; }
#define SUCCEEDS(name) int name() { return 0; }

extern "C" {
int cuDriverGetVersion(int* version) { return give(version, VERSION); }
int cuGetErrorString(int, const char** text) { return give(text, "the stand-in has failed"); }
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGet(int* device, int ordinal) { return ordinal ? INVALID_VALUE : give(device, 0); }
int cuDeviceGetName(char* name, int, int) { return strcpy(name, "a stand-in"), 0; }
int cuDeviceGetUuid_v2(char* uuid, int) { return memset(uuid, GPU_UUID, 16), 0; }
int cuDeviceTotalMem_v2(size_t* bytes, int) { return give<size_t>(bytes, 1ull << 32); }
int cuDeviceGetAttribute(int* value, int which, int) {
    enum { MAJOR = 75, MOST_SHARED = 97 };
    return give(value, which == MAJOR ? 9 : which == MOST_SHARED ? 1 << 16 : 0);
}

// As a real context does, this one lasts as long as a descriptor, which `exec` alone would leave open.
int cuDevicePrimaryCtxRetain(void** handle, int) {
    static bool is_alone = flock(open("gpu.lock", O_CREAT | O_RDWR, 0600), LOCK_EX | LOCK_NB) == 0;
    static bool is_logged = (log_line(is_alone ? "a context starts alone" : "a context starts beside another"), true);
    return give<void*>(handle, is_logged ? &context : nullptr);
}
int cuCtxGetCurrent(void** handle) { return give<void*>(handle, &context); }
int cuCtxSynchronize() { return finish(); }
int cuStreamCreate(void** stream, unsigned) { return give<void*>(stream, &context); }
int cuStreamSynchronize(void*) { return finish(); }
int cuStreamQuery(void*) { return fault ? +fault : pending ? NOT_READY : 0; }
int cuStreamIsCapturing(void*, int* status) { return give(status, 0); }

int cuMemAlloc_v2(void** memory, size_t bytes) { return give(memory, calloc(bytes, 1)); }
int cuMemHostAlloc(void** memory, size_t bytes, unsigned) { return cuMemAlloc_v2(memory, bytes); }
int cuMemFree_v2(void* memory) { return finish(), free(memory), 0; }
int cuMemFreeHost(void* memory) { return cuMemFree_v2(memory); }
int cuMemsetD8Async(void* to, unsigned char value, size_t bytes, void*) { return queue([=] { memset(to, value, bytes); }); }
int cuMemcpyAsync(void* to, const void* from, size_t bytes, void*) { return queue([=] { memcpy(to, from, bytes); }); }
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void* stream) { return cuMemcpyAsync(to, from, bytes, stream); }
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, void* stream) { return cuMemcpyAsync(to, from, bytes, stream); }

// A description has the descriptor in its second word, and a range has its size there.
int cuImportExternalMemory(void** memory, const int* description) { return close(description[2]), give<void*>(memory, &context); }
int cuExternalMemoryGetMappedBuffer(void** mapped, void*, const size_t* range) { return cuMemAlloc_v2(mapped, range[1]); }
int cuImportExternalSemaphore(Semaphore** semaphore, const int* description) {
    return *semaphore = new Semaphore(exported[description[2]]), close(description[2]);
}
int cuWaitExternalSemaphoresAsync(Semaphore** semaphore, uint64_t* value, unsigned, void*) { return queue(wait_of({semaphore, value})); }
int cuSignalExternalSemaphoresAsync(Semaphore** semaphore, uint64_t* value, unsigned, void*) { return queue(signal_of({semaphore, value})); }

int cuModuleLoadData(void** module, const void*) { return give<void*>(module, &context); }
int cuModuleGetFunction(std::string** function, void*, const char* name) { return give(function, new std::string(name)); }
int cuFuncGetName(const char** name, std::string* function) { return give(name, function->c_str()); }
int cuFuncGetAttribute(int* value, int which, void*) { return give(value, which == 0 ? 1024 : 0); }
int cuLaunchKernel(std::string* function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void** arguments, void**) {
    return queue(launch_of(*function, arguments));
}

int cuGraphCreate(Graph** graph, unsigned) { return give(graph, new Graph); }
static int add(size_t* node, Graph* graph, Work work) { return graph->push_back(work), give(node, graph->size()); }
int cuGraphAddKernelNode_v2(size_t* node, Graph* graph, void*, size_t, KernelNode* it) { return add(node, graph, launch_of(*it->function, it->arguments)); }
int cuGraphAddExternalSemaphoresWaitNode(size_t* node, Graph* graph, void*, size_t, SemaphoreNode* it) { return add(node, graph, wait_of(*it)); }
int cuGraphAddExternalSemaphoresSignalNode(size_t* node, Graph* graph, void*, size_t, SemaphoreNode* it) { return add(node, graph, signal_of(*it)); }
int cuGraphAddMemcpyNode(size_t* node, Graph* graph) { return add(node, graph, [] {}); }
int cuGraphExecExternalSemaphoresWaitNodeSetParams(Graph* graph, size_t node, SemaphoreNode* it) { return give(&graph->at(node - 1), wait_of(*it)); }
int cuGraphExecExternalSemaphoresSignalNodeSetParams(Graph* graph, size_t node, SemaphoreNode* it) { return give(&graph->at(node - 1), signal_of(*it)); }
int cuGraphInstantiateWithParams(Graph** executable, Graph* graph, void*) {
    return log_line("a graph is instantiated"), give(executable, new Graph(*graph));
}
int cuGraphLaunch(Graph* executable, void*) {
    for (auto& work : *executable) queue(work);
    return 0;
}
int cuGraphDestroy(Graph* graph) { return delete graph, 0; }
int cuGraphExecDestroy(Graph* executable) { return delete executable, 0; }

// These wait for the GPU too.
int cuModuleUnload() { return finish(); }
int cuDevicePrimaryCtxRelease_v2() { return finish(); }

SUCCEEDS(cuInit)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuDestroyExternalMemory)
SUCCEEDS(cuDestroyExternalSemaphore)
SUCCEEDS(cuFuncSetAttribute)
}
