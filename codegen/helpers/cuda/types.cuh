// A value in a CUDA kernel is a bool, int, long long, float or double, and a narrow float in memory
// is its bits. There are no includes, because NVRTC may be installed without the toolkit's headers.
//
// DEVICE is emitted as __device__ __forceinline__, since a macro would reach the user's code.

typedef unsigned short bf16;
typedef unsigned short f16;
typedef unsigned char f8e4m3;
typedef unsigned char f8e5m2;
typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short i16; // Unsigned, so that the bits of a 16-bit float can move as one.
typedef unsigned char boolean;

#define FUSEC_INFINITY __int_as_float(0x7f800000)
#define FUSEC_NAN __int_as_float(0x7fc00000)
