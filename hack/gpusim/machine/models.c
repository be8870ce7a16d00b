#include "machine/models.h"

/*
 * Figures are from public listings of real cards; hack/gpusim/README.md names the exceptions.
 * A profile's columns: name, index, id, slices, instances, MiB, SMs, copy engines, decoders, JPEG engines,
 * OFA engines, placement size, number of placements.
 */
const struct model models[] = {
    {.key = "a30", .name = "NVIDIA A30", .pci_device = 0x20b7,
     .memory_mib = 24576, .brand = NVML_BRAND_NVIDIA,
     .architecture = NVML_DEVICE_ARCH_AMPERE, .cc_major = 8, .cc_minor = 0,
     .nvlinks = 4,
     .profiles = {
         {"1g.6gb",     0, 14, 1, 4,   5952,  14, 1, 1, 0, 0, 1, 4},
         {"1g.6gb+me",  7, 21, 1, 1,   5952,  14, 1, 1, 1, 1, 1, 4},
         {"2g.12gb",    1,  5, 2, 2,  11968,  28, 2, 2, 0, 0, 2, 2},
         {"2g.12gb+me", 8,  6, 2, 1,  11968,  28, 2, 2, 1, 1, 2, 2},
         {"4g.24gb",    3,  0, 4, 1,  24000,  56, 4, 4, 1, 1, 4, 1},
     }},
    {.key = "a100-40", .name = "NVIDIA A100-SXM4-40GB", .pci_device = 0x20b0,
     .memory_mib = 40960, .reserved_mib = 518, .brand = NVML_BRAND_NVIDIA,
     .architecture = NVML_DEVICE_ARCH_AMPERE, .cc_major = 8, .cc_minor = 0,
     .nvlinks = 12, .behind_nvswitch = true,
     .profiles = {
         {"1g.5gb",     0, 19, 1, 7,   4864,  14, 1, 0, 0, 0, 1, 7},
         {"1g.5gb+me",  7, 20, 1, 1,   4864,  14, 1, 1, 1, 1, 1, 7},
         {"1g.10gb",    9, 15, 1, 4,   9984,  14, 1, 1, 0, 0, 2, 4},
         {"2g.10gb",    1, 14, 2, 3,   9984,  28, 2, 1, 0, 0, 2, 3},
         {"3g.20gb",    2,  9, 3, 2,  20096,  42, 3, 2, 0, 0, 4, 2},
         {"4g.20gb",    3,  5, 4, 1,  20096,  56, 4, 2, 0, 0, 4, 1},
         {"7g.40gb",    4,  0, 7, 1,  40320,  98, 7, 5, 1, 1, 8, 1},
     }},
    {.key = "a100-80", .name = "NVIDIA A100-SXM4-80GB", .pci_device = 0x20b2,
     .memory_mib = 81920, .brand = NVML_BRAND_NVIDIA,
     .architecture = NVML_DEVICE_ARCH_AMPERE, .cc_major = 8, .cc_minor = 0,
     .nvlinks = 12, .behind_nvswitch = true,
     .profiles = {
         {"1g.10gb",    0, 19, 1, 7,   9728,  14, 1, 0, 0, 0, 1, 7},
         {"1g.10gb+me", 7, 20, 1, 1,   9728,  14, 1, 1, 1, 1, 1, 7},
         {"1g.20gb",    9, 15, 1, 4,  19968,  14, 1, 1, 0, 0, 2, 4},
         {"2g.20gb",    1, 14, 2, 3,  19968,  28, 2, 1, 0, 0, 2, 3},
         {"3g.40gb",    2,  9, 3, 2,  40192,  42, 3, 2, 0, 0, 4, 2},
         {"4g.40gb",    3,  5, 4, 1,  40192,  56, 4, 2, 0, 0, 4, 1},
         {"7g.80gb",    4,  0, 7, 1,  80896,  98, 7, 5, 1, 1, 8, 1},
     }},
    {.key = "h100", .name = "NVIDIA H100 80GB HBM3", .pci_device = 0x2330,
     .memory_mib = 81559, .reserved_mib = 480, .brand = NVML_BRAND_NVIDIA,
     .architecture = NVML_DEVICE_ARCH_HOPPER, .cc_major = 9, .cc_minor = 0,
     .nvlinks = 18, .behind_nvswitch = true,
     .profiles = {
         {"1g.10gb",    0, 19, 1, 7,   9984,  16, 1, 1, 1, 0, 1, 7},
         {"1g.10gb+me", 7, 20, 1, 1,   9984,  16, 1, 1, 1, 1, 1, 7},
         {"1g.20gb",    9, 15, 1, 4,  20096,  26, 1, 1, 1, 0, 2, 4},
         {"2g.20gb",    1, 14, 2, 3,  20096,  32, 2, 2, 2, 0, 2, 3},
         {"3g.40gb",    2,  9, 3, 2,  40448,  60, 3, 3, 3, 0, 4, 2},
         {"4g.40gb",    3,  5, 4, 1,  40448,  64, 4, 4, 4, 0, 4, 1},
         {"7g.80gb",    4,  0, 7, 1,  81152, 132, 8, 7, 7, 1, 8, 1},
     }},
    {.key = "h200", .name = "NVIDIA H200", .pci_device = 0x2335,
     .memory_mib = 143771, .brand = NVML_BRAND_NVIDIA,
     .architecture = NVML_DEVICE_ARCH_HOPPER, .cc_major = 9, .cc_minor = 0,
     .nvlinks = 18, .behind_nvswitch = true,
     .profiles = {
         {"1g.18gb",    0, 19, 1, 7,  16384,  16, 1, 1, 1, 0, 1, 7},
         {"1g.18gb+me", 7, 20, 1, 1,  16384,  16, 1, 1, 1, 1, 1, 7},
         {"1g.35gb",    9, 15, 1, 4,  33024,  26, 1, 1, 1, 0, 2, 4},
         {"2g.35gb",    1, 14, 2, 3,  33280,  32, 2, 2, 2, 0, 2, 3},
         {"3g.71gb",    2,  9, 3, 2,  71168,  60, 3, 3, 3, 0, 4, 2},
         {"4g.71gb",    3,  5, 4, 1,  71168,  64, 4, 4, 4, 0, 4, 1},
         {"7g.141gb",   4,  0, 7, 1, 143104, 132, 8, 7, 7, 1, 8, 1},
     }},
    {.key = "t4", .name = "Tesla T4", .pci_device = 0x1eb8,
     .memory_mib = 15360, .reserved_mib = 448, .brand = NVML_BRAND_NVIDIA,
     .architecture = NVML_DEVICE_ARCH_TURING, .cc_major = 7, .cc_minor = 5},
    {.key = "p4", .name = "Tesla P4", .pci_device = 0x1bb3,
     .memory_mib = 7680, .brand = NVML_BRAND_TESLA,
     .architecture = NVML_DEVICE_ARCH_PASCAL, .cc_major = 6, .cc_minor = 1},
    {.key = "gb10", .name = "NVIDIA GB10", .pci_device = 0x2e12,
     .memory_mib = SYSTEM_MEMORY_MIB, .unified = true, .brand = NVML_BRAND_NVIDIA,
     .architecture = NVML_DEVICE_ARCH_BLACKWELL, .cc_major = 12, .cc_minor = 1},
};

const unsigned model_count = LENGTH(models);

const struct profile *profile_by_index(const struct model *model, unsigned index) {
    EACH(profile, model->profiles) {
        if (profile->name && profile->index == index) return profile;
    }
    return NULL;
}

const struct profile *profile_by_id(const struct model *model, unsigned id) {
    EACH(profile, model->profiles) {
        if (profile->name && profile->id == id) return profile;
    }
    return NULL;
}
