// Kernels whose metadata from clang 22 is in signatures.yaml.

typedef struct { char tag; double scale; } Mixed;
typedef struct __attribute__((packed)) { char tag; long count; } Packed;
typedef struct { int4 lanes[1]; } __attribute__((aligned(32))) Aligned;
typedef struct { global int *cells; } GlobalBox;
typedef struct { local int *cells; } LocalBox;
union Either { int whole; char bytes[5]; };
enum Mode { FAST, EXACT };
typedef const int Fixed;
typedef int Row[4];
typedef global float *Floats;

kernel void values(char a, unsigned short b, uchar3 c, signed char d, double16 e, enum Mode f, Fixed g) {}
kernel void records(char a, Packed b, Mixed c, union Either d, Aligned e, LocalBox f, GlobalBox g) {}
kernel void pointers(
    global const float *restrict a, constant Mixed *b, local float4 *c, global volatile unsigned int *d,
    local const short *restrict e, global Row *f, Floats g, local void *h, global Fixed *i
) {}
kernel void handles(
    char a, image2d_t b, write_only image3d_t c, read_write image1d_buffer_t d, sampler_t e, queue_t f,
    write_only pipe float4 g
) {}
