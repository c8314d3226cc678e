// As much of a CUDA driver as it takes to refuse: it runs CUDA VERSION, and starts with STATUS.

extern "C" {
int cuInit(unsigned) { return STATUS; }
int cuDriverGetVersion(int* version) { return *version = VERSION, 0; }
int cuGetErrorString(int, const char** text) { return *text = "the stand-in refuses", 0; }
}
