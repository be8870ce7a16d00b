package io.kerf.adapter.metax;

import io.kerf.adapter.metax.mxsml.Device;
import io.kerf.adapter.metax.mxsml.MxsmlException;
import io.kerf.adapter.metax.mxsml.Sgpus;
import io.kerf.adapter.metax.mxsml.Sgpus.Quota;
import io.kerf.adapter.metax.mxsml.Sgpus.Sgpu;
import io.kerf.api.DnsNames;
import io.kerf.api.adapter.AdapterException;
import io.kerf.api.adapter.AdapterException.Reason;
import io.kerf.api.adapter.ShareLimits;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Serves each share of a GPU as one sGPU. Its alias names the claim, so the driver is the only record. */
final class SgpuShares {
    private static final String OURS = "kerf-";
    private static final String MODE = "sgpuMode";
    private static final String SCHED_CLASS = "sgpuSchedClass";

    private final Device device;
    private final Sgpus sgpus;

    SgpuShares(Device device) {
        this.device = device;
        this.sgpus = device.sgpus();
    }

    boolean supported() throws MxsmlException {
        return mode().isPresent();
    }

    private Optional<Boolean> mode() throws MxsmlException {
        try {
            return Optional.of(sgpus.enabled());
        } catch (MxsmlException e) {
            e.rethrowUnlessUnsupported();
            return Optional.empty();
        }
    }

    private List<Sgpu> list(Predicate<String> alias) throws MxsmlException {
        return mode().orElse(false)
                ? sgpus.list().stream().filter(sgpu -> alias.test(sgpu.alias())).toList()
                : List.of();
    }

    /** Why the GPU is not Kerf's to give, if someone else has sliced it. */
    Optional<String> objection() throws MxsmlException {
        List<Integer> foreign =
                list(alias -> !alias.startsWith(OURS)).stream().map(Sgpu::id).toList();
        return foreign.isEmpty()
                ? Optional.empty()
                : Optional.of(
                        "it has sGPUs that belong to no claim, with the ids %s; remove them with mx-smi sgpu -i %d --remove ID"
                                .formatted(foreign, device.id()));
    }

    Map<String, String> settings() throws MxsmlException, AdapterException {
        Optional<String> objection = objection();
        if (objection.isPresent()) {
            throw new AdapterException(Reason.BUSY, objection.get());
        }
        return Map.of(MODE, Boolean.toString(sgpus.enabled()), SCHED_CLASS, Integer.toString(schedClass()));
    }

    /** A driver may have none to tell while sGPU mode is off. */
    private int schedClass() throws MxsmlException {
        try {
            return sgpus.schedClass();
        } catch (MxsmlException e) {
            if (sgpus.enabled()) {
                throw e;
            }
            return Sgpus.BEST_EFFORT;
        }
    }

    void start() throws MxsmlException {
        sgpus.setEnabled(true);
        sgpus.setSchedClass(Sgpus.BURST_SHARE);
    }

    Sgpu open(String claim, int position, ShareLimits limits) throws MxsmlException, AdapterException {
        String alias = prefix(claim) + position;
        List<Sgpu> all = list(_ -> true);
        Optional<Sgpu> existing =
                all.stream().filter(sgpu -> sgpu.alias().equals(alias)).findFirst();
        if (existing.isPresent()) {
            return existing.get();
        }
        if (all.size() >= sgpus.maxCount()) {
            throw new AdapterException(
                    Reason.BUSY, "it already has %d sGPUs, which is the limit".formatted(all.size()));
        }
        Quota quota = sgpus.quota();
        int memoryMiB = memoryQuota(limits, divisibleMiB());
        if (memoryMiB > quota.freeMiB() || limits.threadPercent() > quota.freePercent()) {
            throw new AdapterException(
                    Reason.BUSY,
                    "the share needs %d%% and %d MiB, but only %d%% and %d MiB are free"
                            .formatted(limits.threadPercent(), memoryMiB, quota.freePercent(), quota.freeMiB()));
        }
        return sgpus.create(memoryMiB, limits.threadPercent(), alias);
    }

    /**
     * The memory that Kerf may divide among shares. Each sGPU is rounded up to a step, so that it has at least its part,
     * and a step for each is left for that. The driver tells what it keeps back only in sGPU mode.
     */
    long divisibleMiB() throws MxsmlException {
        long lessRounding = device.memory().totalKiB() / 1024 - (long) sgpus.maxCount() * Sgpus.MEMORY_STEP_MIB;
        return sgpus.enabled()
                ? Math.min(
                        lessRounding, sgpus.quota().totalMiB() / Sgpus.MEMORY_STEP_MIB * (long) Sgpus.MEMORY_STEP_MIB)
                : lessRounding;
    }

    static int memoryQuota(ShareLimits limits, long divisibleMiB) {
        long wanted = limits.memoryMiB() > 0 ? limits.memoryMiB() : divisibleMiB * limits.threadPercent() / 100;
        return (int) Math.ceilDiv(Math.min(wanted, divisibleMiB), Sgpus.MEMORY_STEP_MIB) * Sgpus.MEMORY_STEP_MIB;
    }

    void close(String claim) throws MxsmlException {
        removeAll(alias -> alias.startsWith(prefix(claim)));
    }

    /**
     * Comes after the last share. An sGPU without an alias is then one whose naming a crash cut off, for {@link #settings}
     * found none.
     */
    void restore(Map<String, String> settings) throws MxsmlException {
        String mode = settings.get(MODE);
        if (mode == null || !sgpus.enabled()) {
            return;
        }
        removeAll(alias -> alias.isEmpty() || alias.startsWith(OURS));
        String schedClass = settings.get(SCHED_CLASS);
        if (schedClass != null) {
            sgpus.setSchedClass(Integer.parseInt(schedClass));
        }
        // Someone who has added an sGPU meanwhile needs the mode.
        if (!Boolean.parseBoolean(mode) && objection().isEmpty()) {
            sgpus.setEnabled(false);
        }
    }

    private void removeAll(Predicate<String> alias) throws MxsmlException {
        for (Sgpu sgpu : list(alias)) {
            sgpus.remove(sgpu);
        }
    }

    /** An alias holds 31 characters, which is less than a UID. */
    private static String prefix(String claim) {
        return OURS + DnsNames.digest(claim) + "-";
    }
}
