/* Everything a machine remembers. It is stored byte for byte, so it holds no pointers. */
#pragma once

#include "machine/drm.h"
#include "machine/models.h"
#include "machine/pci.h"
#include "machine/readings.h"

enum {
    MAX_GPUS = 24,
    MAX_SLICES = 7,
    MAX_EVENTS = 256,
    MAX_FAULTS = 32,
    MAX_CALLS = 160,
    MAX_LIMITS = 128,
    UUID_SIZE = 41,
    NO_GPU = -1,
};

enum {
    NVIDIA_VENDOR = 0x10de,
    NVSWITCH_BUS = 0x05,
    NVSWITCH_DEVICE = 0x22a3,
    NVIDIA_MAJOR = 195,
    MODESET_MINOR = 254,
    CONTROL_MINOR = 255,
    UVM_MAJOR = 500,
    CAPS_MAJOR = 503,
};

/* A serial is never given twice, which is how a stale handle is told from a live one. 0 is a free slot. */
struct compute_instance {
    uint32_t serial;
    uint8_t id, profile_id, start;
};

struct gpu_instance {
    uint32_t serial;
    uint8_t id, profile_id, start;
    struct compute_instance compute_instances[MAX_SLICES];
    struct readings readings;
};

enum fabric_state { FABRIC_READY, FABRIC_IN_PROGRESS, FABRIC_FAILED };

struct gpu {
    char uuid[UUID_SIZE];
    uint8_t index, model, minor, pci_bus, numa_node;
    uint8_t mig_current, mig_pending, compute_mode, timeslice;
    uint8_t recovery, fabric;
    bool lost, held, mps_broken;
    bool persistent, kept_by_persistenced;
    bool fabric_probe_suspended; /* it entered MIG mode before it had joined */
    uint32_t clique; /* 0 where NVLink ends at the machine */
    struct pci_slot slot;
    struct gpu_instance instances[MAX_SLICES];
    struct readings readings;
};

#define WHOLE_GPU UINT32_MAX

struct event {
    uint32_t gpu, type, xid;
    uint32_t gi; /* an id, or WHOLE_GPU */
};

enum fault_kind { FAULT_NONE, FAULT_DELAY, FAULT_HANG, FAULT_FAIL };

struct fault {
    enum fault_kind kind;
    uint32_t call;  /* index into machine.calls */
    int32_t gpu;    /* or NO_GPU: every call of that name */
    uint32_t value; /* milliseconds, or a return code */
    uint32_t times; /* failures left; 0 is no limit */
    uint32_t skip;  /* calls that still pass before the first failure */
    bool cascades;  /* once it has struck, it strikes every call */
    bool struck;
};

struct call_counter {
    char name[56]; /* without the nvml prefix and the version suffix */
    uint64_t count;
};

/* A process knows its cgroup by one number or the other. */
struct cgroup {
    uint32_t inode, path_hash;
};

struct cgroup_limit {
    uint32_t gpu;
    struct cgroup cgroup;
    uint64_t soft, hard; /* bytes */
};

enum driver_state { DRIVER_ABSENT, DRIVER_UNLOADED, DRIVER_LOADED };

struct machine {
    enum driver_state driver_state;
    char driver_version[16];
    uint32_t driver_branch, gpu_count, last_serial, boot;
    bool vm, iommu_off;
    bool persistenced, fabric_manager;
    bool uvm_with_driver; /* whether something loads nvidia-uvm whenever nvidia is loaded */
    struct module {
        bool loaded, broken;
    } uvm, drm;
    enum vfio_support vfio;
    struct gpu gpus[MAX_GPUS];
    uint32_t drm_card_count;
    struct drm_card drm_cards[MAX_DRM_CARDS];
    uint32_t kfd_generation;
    uint64_t event_count;
    struct event events[MAX_EVENTS]; /* a ring: event n is at n % MAX_EVENTS */
    uint32_t limit_count;
    struct cgroup_limit limits[MAX_LIMITS]; /* a ring too, since nothing tells when a cgroup is removed */
    struct fault faults[MAX_FAULTS];
    struct call_counter calls[MAX_CALLS];
};

#define EACH_GPU(each, machine) \
    for (__typeof__(&(machine)->gpus[0]) each = (machine)->gpus; \
         each < (machine)->gpus + (machine)->gpu_count; each++)

static inline const struct model *gpu_model(const struct gpu *gpu) {
    return &models[gpu->model];
}

#define CAPABILITIES_DIR "proc/driver/nvidia/capabilities"
#define CAPABILITY_FORMAT "DeviceFileMinor: %u\nDeviceFileMode: %u\nDeviceFileModify: 1\n"

/* The minors of capability nodes, as the kernel module numbers them: 15 GIs a GPU, 8 CIs a GI. */
static inline unsigned gi_cap_minor(unsigned gpu_minor, unsigned gi) {
    return 3 + 135 * gpu_minor + 9 * gi;
}

static inline unsigned ci_cap_minor(unsigned gpu_minor, unsigned gi, unsigned ci) {
    return gi_cap_minor(gpu_minor, gi) + 1 + ci;
}

/* The same kind ("GPU", "MIG"), seed and number always give the same UUID. */
void derive_uuid(char uuid[UUID_SIZE], const char *kind, const char *seed, unsigned number);

/* The index in machine.calls of a name, with or without prefix and version suffix; -1 if unknown. */
int machine_find_call(const struct machine *machine, const char *name);

int machine_cuda_version(const struct machine *machine);

/* Loses what only the kernel module remembers. */
void gpu_forget_settings(struct gpu *gpu);
void machine_forget_settings(struct machine *machine);
void machine_reboot(struct machine *machine);
