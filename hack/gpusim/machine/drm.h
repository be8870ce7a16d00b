/* The cards of vendors other than NVIDIA. Each has a DRM driver, and so a primary node and a render node. */
#pragma once

#include "machine/base.h"

enum { MAX_DRM_CARDS = 12, DRM_MAJOR = 226, FIRST_DRM_BUS = 0x40, FIRST_RENDER_MINOR = 128 };
enum { AMD_VENDOR = 0x1002, AMD_MI300X = 0x74a1, AMD_RADEON = 0x744c };
enum { METAX_VENDOR = 0x9999, METAX_C500 = 0x4001, MXCD_MAJOR = 510, SGPU_MAJOR = 509, MAX_SGPUS = 16 };

struct sgpu {
    bool exists;
    uint8_t minor, compute_percent;
    uint32_t memory_mib;
    char alias[32];
};

struct metax_state {
    bool unavailable, lost, held, sgpu_mode;
    uint8_t sched_class;
    uint32_t correctable_errors, uncorrectable_errors;
    struct sgpu sgpus[MAX_SGPUS];
};

/* An MI300X has 1 << mode partitions. */
enum amd_mode { SPX, DPX, QPX, CPX };

struct amd_state {
    bool nps4, resetting, lost, one_short, unretired_page;
    uint8_t mode, partition;
    uint32_t correctable_errors, uncorrectable_errors, deferred_errors;
    uint32_t pid, used_mib; /* of the process that uses `partition`; 0 for none */
};

struct drm_card {
    char uuid[41];
    uint16_t vendor, device;
    uint8_t pci_bus, primary_minor, render_minor;
    struct metax_state metax;
    struct amd_state amd;
};

#define EACH_DRM_CARD(each, machine) \
    for (__typeof__(&(machine)->drm_cards[0]) each = (machine)->drm_cards; \
         each < (machine)->drm_cards + (machine)->drm_card_count; each++)

/* A bare card of MetaX's is one that its driver has not taken up. */
static inline bool is_metax(const struct drm_card *card) {
    return card->vendor == METAX_VENDOR && card->device == METAX_C500;
}

static inline bool is_mi300x(const struct drm_card *card) {
    return card->vendor == AMD_VENDOR && card->device == AMD_MI300X;
}

static inline bool is_amd(const struct drm_card *card) {
    return is_mi300x(card) || (card->vendor == AMD_VENDOR && card->device == AMD_RADEON);
}

struct machine;

/* By libmxsml's device id; NULL if there is none. */
struct drm_card *metax_card(struct machine *machine, unsigned id);
unsigned metax_count(const struct machine *machine);

/* The new sGPU's id, or -1 if the card is full. Minors are counted over the whole machine. */
int metax_add_sgpu(struct machine *machine, struct drm_card *card, unsigned memory_mib, unsigned compute_percent);
