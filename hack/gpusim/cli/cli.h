/* gpusim. Any error ends the program with a message, and leaves the machine as it was. */
#pragma once

#include <err.h>
#include <stdio.h>

#include "machine/users.h"

#define DEFAULT_DRIVER "580.105.08"

enum { EXIT_USAGE = 2 };

/* arguments.c. A command's words end with NULL; taking an option removes it from them. */
bool take_flag(char **words, const char *name);
char *take_option(char **words, const char *name);
void expect_operands(char **words, unsigned count, const char *usage);
unsigned parse_number(const char *text, const char *what, unsigned min, unsigned max);
struct gpu *parse_gpu(struct machine *machine, const char *text);
struct gpu *only_gpu(struct machine *machine, char **words, const char *usage);

/* The index of `text` among names that end with NULL. */
unsigned parse_choice(const char *text, const char *what, const char *const names[]);

/* files.c. Paths are relative to the machine's root, which is the working directory. */
PRINTF_LIKE(1) char *format(const char *pattern, ...);
void make_directories(const char *path);
FILE *create_file(const char *path);
void finish_file(FILE *file, const char *path);
PRINTF_LIKE(2) void write_file(const char *path, const char *pattern, ...);
void make_link(const char *target, const char *path);
void make_node(const char *path, unsigned major, unsigned minor, unsigned mode);
void remove_tree(const char *path); /* if it exists; follows no link */

/*
 * driver.c. gpusim carries each NAME.bin that the build makes inside itself. The labels are hidden to keep them out of the
 * global offset table, where arm64's linker gives all local labels of a section one address.
 */
#define EMBED(name) \
    __asm__(".pushsection .rodata\n" #name "_start: .incbin \"" #name ".bin\"\n" #name "_end:\n.popsection"); \
    extern __attribute__((visibility("hidden"))) const char name##_start[], name##_end[]; \
    static const struct binary name = {name##_start, name##_end}

struct binary {
    const char *start, *end;
};

void install(const char *path, struct binary binary);

/* The parts of a machine's tree. */
void write_sysfs(const struct machine *machine);
void write_procfs(const struct machine *machine);
void write_devices(const struct machine *machine);
void write_capabilities(const struct machine *machine);
void write_boot_id(void);
void install_driver_files(const struct machine *machine);
void remove_driver_files(const struct machine *machine);
void set_toolkit(bool installed);

/* Each follows a change of the machine's driver_state to or from DRIVER_LOADED. */
void show_module_in_procfs(const struct machine *machine);
void show_module_in_sysfs(struct machine *machine);

/* drm.c. Adding returns false for a model that is not one of these cards. */
bool add_drm_cards(struct machine *machine, const char *model, unsigned count, const char *seed);
void write_drm_cards(const struct machine *machine);
void write_drm_device(unsigned bus, unsigned vendor, unsigned device, unsigned class, const char *driver); /* sysfs.c */

/* metax.c */
void install_metax_driver(const struct machine *machine);
struct drm_card *parse_metax_card(struct machine *machine, const char *text);
void reboot_metax(struct machine *machine);
void print_metax(struct machine *machine);

/* amd.c. Switching gives 0 or an errno. */
extern const char *const amd_mode_names[];
bool amd_mode_is_valid(const struct drm_card *card, unsigned mode);
int switch_amd_mode(struct machine *machine, struct drm_card *card, const char *text);
void reboot_amd(struct machine *machine);
void print_amd(const struct machine *machine);

/* amd_files.c. A GPU that is whole counts as one partition. */
unsigned amd_partitions(const struct drm_card *card);
unsigned amd_primary_minor(const struct drm_card *card, unsigned partition);
unsigned amd_render_minor(const struct drm_card *card, unsigned partition);
void install_amd_driver(struct machine *machine);
void show_amd_gpu(const struct drm_card *card);
void show_kfd(struct machine *machine);
void link_amd_modes(const struct machine *machine, bool mounted);

/* modules.c. Leaves loaded what comes with the driver, as after a boot. */
void reset_modules(struct machine *machine);

/* upgrade.c */
void set_driver_version(struct machine *machine, const char *version);
void install_driver(struct machine *machine);
void load_if_installed(struct machine *machine);

/* health.c */
extern const char *const recovery_names[], *const fabric_names[];
uint32_t parse_gi(struct gpu *gpu, const char *text); /* the id of an instance that exists */

/* The store that a command's machine came from. */
const struct store *open_store(void);

/* The commands. */
void init(char **words);
typedef void command(struct machine *machine, char **words);
command delay_call, fail_call, hang_call, break_mps, clear_faults, print_status, print_calls;
command raise_xid, raise_ecc, set_recovery, set_fabric, lose, heal, set_readings, change_driver, change_metax;
command make_capability_nodes, set_clique, change_module, set_persistenced, set_fabric_manager, change_amd;
