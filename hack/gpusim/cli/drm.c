/* What the kernel shows of any card that has a DRM driver. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

enum { BARE_DEVICE = 0x0001 };

static void add_card(struct machine *machine, unsigned vendor, unsigned device, const char *seed) {
    unsigned index = machine->drm_card_count++;
    if (index == MAX_DRM_CARDS) errx(EXIT_USAGE, "a machine holds at most %d cards of other vendors", MAX_DRM_CARDS);
    machine->drm_cards[index] = (struct drm_card){.vendor = vendor, .device = device, .pci_bus = FIRST_DRM_BUS + 2 * index};
    derive_uuid(machine->drm_cards[index].uuid, "GPU", seed, MAX_GPUS + index);
    /* Minors run against the bus order, and card0 is the BMC's, so neither can be guessed from anything else. */
    for (unsigned i = 0; i <= index; i++) {
        machine->drm_cards[i].primary_minor = 1 + index - i;
        machine->drm_cards[i].render_minor = FIRST_RENDER_MINOR + index - i;
    }
}

static unsigned parse_vendor(const char *model) {
    const char *id = model + strlen("pci-");
    if (strlen(id) != 4 || strspn(id, "0123456789abcdef") != 4) {
        errx(EXIT_USAGE, "a bare card is pci- and four hexadecimal digits, as in pci-1ab2, not \"%s\"", model);
    }
    return strtoul(id, NULL, 16);
}

bool add_drm_cards(struct machine *machine, const char *model, unsigned count, const char *seed) {
    static const struct {
        const char *key;
        unsigned vendor, device;
    } known[] = {{"metax", METAX_VENDOR, METAX_C500}, {"mi300x", AMD_VENDOR, AMD_MI300X}, {"radeon", AMD_VENDOR, AMD_RADEON}};
    EACH(each, known) {
        if (strcmp(model, each->key) != 0) continue;
        while (count--) add_card(machine, each->vendor, each->device, seed);
        return true;
    }
    if (strncmp(model, "pci-", strlen("pci-")) != 0) return false;
    while (count--) add_card(machine, parse_vendor(model), BARE_DEVICE, seed);
    return true;
}

static void write_minor(const char *address, const char *name, const char *role, unsigned minor) {
    write_file(format("sys/bus/pci/devices/%s/drm/%s/dev", address, name), "%d:%u\n", DRM_MAJOR, minor);
    make_link(format("../%s", name), format("dev/dri/by-path/pci-%s-%s", address, role));
    make_node(format("dev/dri/%s", name), DRM_MAJOR, minor, 0660);
}

void write_drm_cards(const struct machine *machine) {
    EACH_DRM_CARD(card, machine) {
        const char *address = format("0000:%02x:00.0", card->pci_bus);
        const char *driver = is_metax(card) ? "metax" : is_amd(card) ? "amdgpu" : format("drm_%04x", card->vendor);
        unsigned class = is_mi300x(card) ? 0x120000 : is_amd(card) ? 0x030000 : 0x038000;
        write_drm_device(card->pci_bus, card->vendor, card->device, class, driver);
        write_minor(address, format("card%u", card->primary_minor), "card", card->primary_minor);
        write_minor(address, format("renderD%u", card->render_minor), "render", card->render_minor);
    }
}
