/*
 * The parts of Linux that passthrough and a change of an AMD GPU's mode meet.
 * The tree under sys and proc is plain files, except for those that must act
 * or be current: these are links into a small FUSE file system, which `gpusim kernel mount` serves.
 */
#pragma once

#include "cli/cli.h"

#define KERNEL_DIR ".kernel"
#define AMD_MODE_FILE "amdgpu.%02x.mode" /* of a bus */

/* cli/sysfs.c. A device's path is under sys, and a link's target under the root. */
const char *device_path(unsigned bus);
const char *function_path(const struct gpu *gpu, unsigned function);
void link_to_root(const char *target, const char *path);
void link_driver(const char *path, const char *driver);
void write_audio_function(const struct gpu *gpu);

/* tree.c */
void write_kernel_files(const struct machine *machine);
void write_driver(const char *name);
void write_override(const struct gpu *gpu, unsigned function);
void show_iommu_groups(const struct machine *machine);
void show_vfio_module(const struct machine *machine);
void show_vfio_device(const struct machine *machine, const struct gpu *gpu, unsigned function);
void show_sound_card(const struct gpu *gpu);
void name_open_node(const struct machine *machine, const struct gpu *gpu, char *path, size_t size);

/* binding.c. What returns int gives 0 or an errno. */
const char *driver_name(enum pci_driver driver, unsigned function);
int attach(struct machine *machine, struct gpu *gpu, unsigned function, const char *driver);
void probe(struct machine *machine, struct gpu *gpu, unsigned function);
void begin_detach(struct machine *machine, struct gpu *gpu, unsigned function);
void detach(struct machine *machine, struct gpu *gpu, unsigned function);
void bind_as_at_boot(struct machine *machine, struct gpu *gpu);

/* holders.c. Each card has this many process ids, which its present holders fill in turn. */
enum { FIRST_PID = 1000, PIDS_PER_CARD = 4, COMM_SIZE = 16 };
bool find_holder(const struct store *store, const struct gpu *gpu, unsigned turn, char name[COMM_SIZE]);
bool is_held(const struct store *store, const struct gpu *gpu, unsigned function);

/* attributes.c. A file of the FUSE file system is its kind and subject; the serial only makes each look-up a new inode. */
enum file_kind { TOP = 1, BIND, UNBIND, OVERRIDE, PROCESS, COMM, DESCRIPTORS, DESCRIPTOR, AMD_MODE };

union file {
    uint64_t node;
    struct {
        uint8_t kind, subject;
        uint32_t serial;
    };
};

enum { TEXT_LIMIT = 64, BLOCKED = -1 };

/* These give 0, an errno, or BLOCKED, after which they are called again. `begun` lasts from call to call. */
int file_look_up(const struct store *store, union file folder, const char *name, union file *found);
int file_read(const struct store *store, union file file, char text[TEXT_LIMIT]);
int file_write(const struct store *store, union file file, const char *text, bool *begun);
unsigned file_mode(union file file);

/* The commands. */
void mount_or_unmount(char **words);
command set_iommu, set_vfio, change_slot;
