"""Times what any program must do first: load both drivers, and open a device on each.

The last line printed is JSON, with the microseconds.
"""

import ctypes
import json
import struct
import sys
from ctypes import addressof, byref, c_float, c_int, c_void_p, create_string_buffer
from time import perf_counter

# Values of VkStructureType, and the VkResult for a list with more entries than were asked for.
INSTANCE_INFO, QUEUE_INFO, DEVICE_INFO = 1, 2, 3
INCOMPLETE = 5


def call(library: ctypes.CDLL, name: str, *arguments: object) -> None:
    status = getattr(library, name)(*arguments)
    if status != 0 and (name, status) != ("vkEnumeratePhysicalDevices", INCOMPLETE):
        sys.exit(f"{name} failed with status {status}")


def open_vulkan() -> None:
    vulkan = ctypes.CDLL("libvulkan.so.1")
    instance, adapter, device, priority = c_void_p(), c_void_p(), c_void_p(), c_float(1)
    call(vulkan, "vkCreateInstance", struct.pack("I60x", INSTANCE_INFO), None, byref(instance))
    call(vulkan, "vkEnumeratePhysicalDevices", instance, byref(c_int(1)), byref(adapter))
    queue = create_string_buffer(struct.pack("IPIIIP", QUEUE_INFO, 0, 0, 0, 1, addressof(priority)))
    info = struct.pack("IPIIP40x", DEVICE_INFO, 0, 0, 1, addressof(queue))
    call(vulkan, "vkCreateDevice", adapter, info, None, byref(device))


def open_cuda() -> None:
    cuda = ctypes.CDLL("libcuda.so.1")
    call(cuda, "cuInit", 0)
    call(cuda, "cuDevicePrimaryCtxRetain", byref(c_void_p()), 0)


if __name__ == "__main__":
    began = perf_counter()
    open_vulkan()
    open_cuda()
    print(json.dumps({"start_us": 1e6 * (perf_counter() - began)}))
