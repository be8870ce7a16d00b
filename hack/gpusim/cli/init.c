/* gpusim init: decides what the machine is, then lays out its tree. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel/kernel.h"

static const uint8_t pci_buses[MAX_GPUS] = {
    0x18, 0x2a, 0x3a, 0x5d, 0x9a, 0xab, 0xba, 0xdb, 0xde, 0xe0, 0xe2, 0xe4,
    0xe6, 0xe8, 0xea, 0xec, 0xee, 0xf0, 0xf2, 0xf4, 0xf6, 0xf8, 0xfa, 0xfc,
};

/* The build reads these from the library's symbol table. */
static const struct call_counter calls[MAX_CALLS] = {
#include "calls.inc"
};

static unsigned find_model(const char *key) {
    const char *keys = "";
    for (unsigned i = 0; i < model_count; i++) {
        if (strcmp(models[i].key, key) == 0) return i;
        keys = format("%s%s%s", keys, i ? ", " : "", models[i].key);
    }
    errx(EXIT_USAGE, "unknown model \"%s\"; the models are metax, mi300x, radeon, pci-VENDOR, %s", key, keys);
}

static void add_gpus(struct machine *machine, char *list, const char *seed) {
    while (list) {
        char *count = strsep(&list, ",");
        const char *key = strsep(&count, ":");
        unsigned n = count ? parse_number(count, "a count of GPUs", 1, MAX_GPUS) : 1;
        if (add_drm_cards(machine, key, n, seed)) continue;
        for (unsigned model = find_model(key); n > 0; n--) {
            unsigned index = machine->gpu_count++;
            if (index == MAX_GPUS) errx(EXIT_USAGE, "a machine holds at most %d GPUs", MAX_GPUS);
            struct gpu *gpu = &machine->gpus[index];
            *gpu = (struct gpu){.index = index, .model = model, .pci_bus = pci_buses[index]};
            gpu->slot = (struct pci_slot){.iommu_group = gpu->pci_bus, .boot_driver = OWN_DRIVER};
            gpu->numa_node = gpu->pci_bus >= 0x80;
            derive_uuid(gpu->uuid, "GPU", seed, index);
        }
    }
    /* No minor equals its index, so a driver that confuses them hands out the wrong card. */
    EACH_GPU(gpu, machine) gpu->minor = machine->gpu_count == 1 ? 1 : (gpu->index + 1) % machine->gpu_count;
}

static void enter_empty_directory(const char *root) {
    make_directories(root);
    DIR *directory = chdir(root) == 0 ? opendir(".") : NULL;
    if (!directory) err(1, "cannot enter %s", root);
    for (struct dirent *entry; (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        errx(1, "%s is not empty; give a new or empty directory", root);
    }
    closedir(directory);
}

/* The machine begins without a driver, and gets it as it would from an upgrade. */
static void write_state(const struct machine *machine) {
    struct store store;
    if (!store_create(ROOT_MARKER, machine) || !store_open(&store, ROOT_MARKER)) err(1, "cannot write " ROOT_MARKER);
    if (machine->gpu_count > 0) install_driver(store.machine);
    load_if_installed(store.machine);
    if (!store_close(&store)) err(1, "cannot write " ROOT_MARKER);
}

void init(char **words) {
    static struct machine machine;
    char *gpus = take_option(words, "--gpus");
    const char *driver = take_option(words, "--driver");
    const char *seed = take_option(words, "--seed");
    bool toolkit = take_flag(words, "--toolkit");
    machine.vm = take_flag(words, "--vm");
    machine.uvm_with_driver = !take_flag(words, "--no-uvm");
    expect_operands(words, 1,
                    "init ROOT --gpus MODEL:COUNT,...|none [--toolkit] [--vm] [--no-uvm] [--driver VERSION] [--seed TEXT]");
    if (!gpus) errx(EXIT_USAGE, "--gpus is required, as in --gpus h100:2,a30:1 or --gpus none");
    if (strcmp(gpus, "none") != 0) add_gpus(&machine, gpus, seed ? seed : "");
    set_driver_version(&machine, driver ? driver : DEFAULT_DRIVER);
    memcpy(machine.calls, calls, sizeof calls);

    enter_empty_directory(words[0]);
    make_directories("dev");
    make_directories("usr/bin");
    write_sysfs(&machine);
    write_drm_cards(&machine);
    install_metax_driver(&machine);
    install_amd_driver(&machine);
    write_procfs(&machine);
    write_kernel_files(&machine);
    set_toolkit(toolkit);
    write_state(&machine);
}
