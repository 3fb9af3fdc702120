// A value in a CUDA kernel is a bool, int, long long, float or double, and a narrow float in memory
// is its bits. There are no includes, because NVRTC may be installed without the toolkit's headers.

#define DEVICE static __device__ __forceinline__
