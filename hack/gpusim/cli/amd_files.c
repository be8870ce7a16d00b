/* What amdgpu and its KFD show in sysfs. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/kernel.h"

#define KFD "sys/devices/virtual/kfd/kfd"
#define MI300X_BYTES 206141652992ULL
#define RADEON_BYTES 25753026560ULL
#define HIVE 0xc0ffee0000000001ULL

enum { KFD_MAJOR = 241, DIES = 8, SIMDS_OF_A_DIE = 152 };

/* Each GPU has the minors of seven further partitions, used or not. They lie behind those of all PCI devices. */
static unsigned spare_minor(const struct drm_card *card, unsigned partition) {
    return MAX_DRM_CARDS + (card->pci_bus - FIRST_DRM_BUS) / 2 * (DIES - 1) + partition - 1;
}

unsigned amd_primary_minor(const struct drm_card *card, unsigned partition) {
    return partition ? 1 + spare_minor(card, partition) : card->primary_minor;
}

unsigned amd_render_minor(const struct drm_card *card, unsigned partition) {
    return partition ? FIRST_RENDER_MINOR + spare_minor(card, partition) : card->render_minor;
}

unsigned amd_partitions(const struct drm_card *card) {
    return card->amd.lost ? 0 : (1u << card->amd.mode) - (card->amd.one_short && card->amd.mode == CPX);
}

static uint64_t amd_unique_id(const struct drm_card *card) {
    uint64_t id = 0;
    for (const char *letter = card->uuid; *letter; letter++) id = id * 131 + *letter;
    return id | 1ULL << 63;
}

static const char *in_folder(const struct drm_card *card, const char *name) {
    return format("sys/bus/pci/devices/0000:%02x:00.0/%s", card->pci_bus, name);
}

/* In one step, since a reader of sysfs never sees half a file. A link to the kernel's file stays. */
static void show(const struct drm_card *card, const char *name, const char *text) {
    const char *path = in_folder(card, name);
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) return;
    write_file(".next", "%s", text);
    if (rename(".next", path) != 0) err(1, "cannot write %s", path);
}

static void show_errors(const struct drm_card *card) {
    static const char *const others[] = {"gfx", "sdma", "mmhub", "xgmi_wafl"};
    const struct amd_state *state = &card->amd;
    const char *refusal = state->resetting ? "Query currently inaccessible\n" : NULL;
    show(card, "ras/umc_err_count",
         refusal ?: format("ue: %u\nce: %u\nde: %u\n", state->uncorrectable_errors, state->correctable_errors,
                           state->deferred_errors));
    EACH(block, others) show(card, format("ras/%s_err_count", *block), refusal ?: "ue: 0\nce: 0\n");
    show(card, "ras/gpu_vram_bad_pages",
         format("%s%s", state->deferred_errors ? "0x00000001 : 0x00001000 : R\n" : "",
                state->unretired_page ? "0x00000002 : 0x00001000 : F\n" : ""));
}

void show_amd_gpu(const struct drm_card *card) {
    const char *available = "";
    for (unsigned mode = SPX; mode <= CPX; mode++) {
        if (amd_mode_is_valid(card, mode)) available = format("%s%s%s", available, *available ? ", " : "", amd_mode_names[mode]);
    }
    show(card, "available_compute_partition", format("%s\n", available));
    show(card, "current_compute_partition", format("%s\n", amd_mode_names[card->amd.mode]));
    show(card, "current_memory_partition", card->amd.nps4 ? "NPS4\n" : "NPS1\n");
    show(card, "mem_info_vram_used", format("%llu\n", (284 + card->amd.used_mib) * MIB));
    show(card, "gpu_busy_percent", card->amd.pid ? "80\n" : "0\n");
    show_errors(card);
}

/* Only while the kernel is mounted does the file act, so that a machine without it can still be read. */
void link_amd_modes(const struct machine *machine, bool mounted) {
    EACH_DRM_CARD(card, machine) {
        if (!is_mi300x(card)) continue;
        const char *path = format("sys/%s/current_compute_partition", device_path(card->pci_bus));
        remove_tree(path);
        if (mounted) link_to_root(format(KERNEL_DIR "/" AMD_MODE_FILE, card->pci_bus), path);
        else show_amd_gpu(card);
    }
}

static unsigned gpu_id(const struct drm_card *card, unsigned partition) {
    return 20000 + 100 * card->pci_bus + partition;
}

static void write_node(const char *folder, const struct drm_card *card, unsigned partition) {
    bool instinct = is_mi300x(card);
    unsigned dies = instinct ? DIES >> card->amd.mode : 1;
    write_file(format("%s/name", folder), "ip discovery\n");
    write_file(format("%s/gpu_id", folder), "%u\n", gpu_id(card, partition));
    write_file(format("%s/mem_banks/0/properties", folder), "heap_type 1\nsize_in_bytes %llu\nflags 0\n",
               instinct ? MI300X_BYTES >> card->amd.mode : RADEON_BYTES);
    write_file(format("%s/properties", folder),
               "cpu_cores_count 0\nsimd_count %u\nmem_banks_count 1\nsimd_per_cu %u\ngfx_target_version %u\n"
               "vendor_id %u\ndevice_id %u\nlocation_id %u\ndomain 0\ndrm_render_minor %u\nhive_id %llu\n"
               "local_mem_size 0\nunique_id %" PRIu64 "\nnum_xcc %u\n",
               instinct ? dies * SIMDS_OF_A_DIE : 192, instinct ? 4 : 2, instinct ? 90402 : 110000, card->vendor,
               card->device, card->pci_bus << 8 | partition, amd_render_minor(card, partition), instinct ? HIVE : 0,
               amd_unique_id(card), dies);
}

static void replace_folder(const char *path) {
    make_directories(path);
    if (renameat2(AT_FDCWD, ".next", AT_FDCWD, path, RENAME_EXCHANGE) != 0) err(1, "cannot replace %s", path);
    remove_tree(".next");
}

static void show_processes(const struct machine *machine) {
    make_directories(".next");
    EACH_DRM_CARD(card, machine) {
        for (unsigned i = 0; card->amd.pid && i < amd_partitions(card); i++) {
            write_file(format(".next/%u/vram_%u", card->amd.pid, gpu_id(card, i)), "%llu\n",
                       i == card->amd.partition ? card->amd.used_mib * MIB : 0);
        }
    }
    replace_folder(KFD "/proc");
}

/* As in the kernel, the nodes are numbered anew, so those of other GPUs move. */
void show_kfd(struct machine *machine) {
    if (access(KFD, F_OK) != 0) return;
    write_file(".next/generation_id", "%u\n", ++machine->kfd_generation);
    write_file(".next/nodes/0/gpu_id", "0\n");
    write_file(".next/nodes/0/properties",
               "cpu_cores_count 64\nsimd_count 0\ngfx_target_version 0\nlocation_id 0\ndomain 0\ndrm_render_minor 0\n");
    unsigned node = 1;
    EACH_DRM_CARD(card, machine) {
        for (unsigned i = 0; is_amd(card) && i < amd_partitions(card); i++) {
            write_node(format(".next/nodes/%u", node++), card, i);
        }
    }
    replace_folder(KFD "/topology");
    show_processes(machine);
}

static void write_minor(const char *device, const char *name, unsigned minor) {
    const char *folder = format("sys/%s/drm/%s", device, name);
    write_file(format("%s/dev", folder), "%d:%u\n", DRM_MAJOR, minor);
    make_link(format("../../../%s", basename(device)), format("%s/device", folder));
    link_to_root(folder, format("sys/class/drm/%s", name));
    make_node(format("dev/dri/%s", name), DRM_MAJOR, minor, 0660);
}

static void write_minors(const struct drm_card *card, unsigned partition) {
    const char *device =
        partition ? format("devices/platform/amdgpu_xcp_%u", spare_minor(card, partition)) : device_path(card->pci_bus);
    write_minor(device, format("card%u", amd_primary_minor(card, partition)), amd_primary_minor(card, partition));
    write_minor(device, format("renderD%u", amd_render_minor(card, partition)), amd_render_minor(card, partition));
}

static void write_mi300x(const struct drm_card *card) {
    static const char *const constant[][2] = {
        {"product_name", "AMD Instinct MI300X OAM"},
        {"available_memory_partition", "NPS1, NPS4"},
        {"mem_busy_percent", "0"},
        {"pcie_replay_count", "0"},
        {"ras/features", "feature mask: 0x3fff"},
        {"hwmon/hwmon2/temp2_label", "junction"},
        {"hwmon/hwmon2/temp2_input", "41000"},
        {"hwmon/hwmon2/temp3_label", "mem"},
        {"hwmon/hwmon2/temp3_input", "35000"},
        {"hwmon/hwmon2/power1_input", "138000000"},
        {"hwmon/hwmon2/freq1_label", "sclk"},
        {"hwmon/hwmon2/freq1_input", "132000000"},
        {"hwmon/hwmon2/freq2_label", "mclk"},
        {"hwmon/hwmon2/freq2_input", "900000000"},
    };
    EACH(file, constant) write_file(in_folder(card, (*file)[0]), "%s\n", (*file)[1]);
    for (unsigned partition = 1; partition < DIES; partition++) write_minors(card, partition);
    show_amd_gpu(card);
}

void install_amd_driver(struct machine *machine) {
    bool any = false;
    EACH_DRM_CARD(card, machine) {
        if (!is_amd(card)) continue;
        any = true;
        write_minors(card, 0);
        write_file(in_folder(card, "unique_id"), "%016" PRIx64 "\n", amd_unique_id(card));
        write_file(in_folder(card, "mem_info_vram_total"), "%llu\n", is_mi300x(card) ? MI300X_BYTES : RADEON_BYTES);
        if (is_mi300x(card)) write_mi300x(card);
    }
    if (!any) return;
    write_file("sys/module/amdgpu/version", "6.12.12\n");
    write_file("sys/module/amdgpu/srcversion", "0123456789ABCDEF0123456\n");
    write_file(KFD "/dev", "%d:0\n", KFD_MAJOR);
    link_to_root(KFD, "sys/class/kfd/kfd");
    make_node("dev/kfd", KFD_MAJOR, 0, 0660);
    show_kfd(machine);
}
