// Linked against the real NVRTC, this says that it is version 12.2, so that a driver of that age takes it.

extern "C" int nvrtcVersion(int* major, int* minor) { return *major = 12, *minor = 2, 0; }
