/* gpusim amd, and what amdgpu does when its compute partition mode is written. */
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "kernel/kernel.h"

const char *const amd_mode_names[] = {"SPX", "DPX", "QPX", "CPX", NULL};

bool amd_mode_is_valid(const struct drm_card *card, unsigned mode) {
    return !card->amd.nps4 || mode == QPX || mode == CPX;
}

int switch_amd_mode(struct machine *machine, struct drm_card *card, const char *text) {
    unsigned mode = 0;
    while (amd_mode_names[mode] && strncasecmp(amd_mode_names[mode], text, 3) != 0) mode++;
    if (!amd_mode_names[mode]) return EINVAL;
    if (card->amd.resetting) return EPERM;
    if (mode == card->amd.mode) return 0;
    if (!amd_mode_is_valid(card, mode)) return EINVAL;
    if (card->amd.pid) return EBUSY;
    card->amd.mode = mode;
    show_amd_gpu(card);
    show_kfd(machine);
    return 0;
}

/* The driver starts in the mode that has a partition for each range of memory. */
static void reload(struct drm_card *card) {
    bool nps4 = card->amd.nps4;
    card->amd = (struct amd_state){.nps4 = nps4, .mode = nps4 ? QPX : SPX};
}

void reboot_amd(struct machine *machine) {
    EACH_DRM_CARD(card, machine) {
        if (!is_mi300x(card)) continue;
        reload(card);
        show_amd_gpu(card);
    }
    show_kfd(machine);
}

static struct drm_card *parse_amd_gpu(struct machine *machine, const char *text) {
    struct drm_card *gpus[MAX_DRM_CARDS];
    unsigned count = 0;
    EACH_DRM_CARD(card, machine) {
        if (is_mi300x(card)) gpus[count++] = card;
    }
    if (count == 0) errx(EXIT_USAGE, "this machine has no MI300X");
    return gpus[parse_number(text, "an MI300X", 0, count - 1)];
}

void change_amd(struct machine *machine, char **words) {
    enum { UE, CE, DE, BAD_PAGE, RESET, LOSE, HEAL, SHORT, NPS1, NPS4, RELOAD, RELEASE, MODE, USE };
    static const char *const verbs[] = {"ue",   "ce",   "de",     "bad-page", "reset", "lose", "heal", "short",
                                        "nps1", "nps4", "reload", "release",  "mode",  "use",  NULL};
    unsigned verb = words[0] && words[1] ? parse_choice(words[1], "what happens to an MI300X", verbs) : UE;
    expect_operands(words, verb == USE ? 5 : verb == MODE ? 3 : 2, "amd GPU EVENT|mode MODE|use PID PARTITION MIB");
    struct drm_card *card = parse_amd_gpu(machine, words[0]);
    struct amd_state *state = &card->amd;
    switch (verb) {
    case UE: state->uncorrectable_errors++; break;
    case CE: state->correctable_errors++; break;
    case DE: state->deferred_errors++; break;
    case BAD_PAGE: state->unretired_page = true; break;
    case RESET: state->resetting = true; break;
    case LOSE: state->lost = true; break;
    case HEAL: state->resetting = state->lost = false; break;
    case SHORT: state->one_short = true; break;
    case NPS1:
    case NPS4: state->nps4 = verb == NPS4; /* fall through */
    case RELOAD: reload(card); break;
    case RELEASE: state->pid = state->used_mib = 0; break;
    case MODE:
        if ((errno = switch_amd_mode(machine, card, words[2]))) err(1, "cannot set the mode %s", words[2]);
        return;
    case USE:
        state->pid = parse_number(words[2], "PID", 1, 1 << 22);
        state->partition = parse_number(words[3], "PARTITION", 0, amd_partitions(card) - 1);
        state->used_mib = parse_number(words[4], "MIB", 0, 1 << 14);
    }
    show_amd_gpu(card);
    show_kfd(machine);
}

void print_amd(const struct machine *machine) {
    const char *separator = "";
    EACH_DRM_CARD(card, machine) {
        if (!is_mi300x(card)) continue;
        printf("%s\n  {\"pci\": \"0000:%02x:00.0\", \"mode\": \"%s\", \"partitions\": [", separator, card->pci_bus,
               amd_mode_names[card->amd.mode]);
        for (unsigned i = 0; i < amd_partitions(card); i++) {
            printf("%s{\"card\": %u, \"render\": %u}", i ? ", " : "", amd_primary_minor(card, i), amd_render_minor(card, i));
        }
        printf("]}");
        separator = ",";
    }
}
