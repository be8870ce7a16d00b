package io.kerf.adapter.metax.mxsml;

import io.kerf.adapter.metax.mxsml.Structs.SgpuAvailableQuota;
import io.kerf.adapter.metax.mxsml.Structs.SgpuInfo;
import java.util.ArrayList;
import java.util.List;

/** One GPU's sGPUs: slices that its kernel driver schedules in turns, each within a quota of compute and memory. */
public final class Sgpus {
    public static final int MEMORY_STEP_MIB = 128;

    /** The scheduling class in which compute quotas have no effect. */
    public static final int BEST_EFFORT = 0;

    /** The scheduling class in which a slice has its quota, and may use what the others leave idle. */
    public static final int BURST_SHARE = 2;

    private static final int ALIAS_SIZE = 32;
    private static final int LEGACY_MAX_COUNT = 16;

    private final Functions functions;
    private final int device;

    public record Sgpu(int id, int minor, String alias) {}

    public record Quota(int totalMiB, int freeMiB, int freePercent) {}

    Sgpus(Functions functions, int device) {
        this.functions = functions;
        this.device = device;
    }

    public boolean enabled() throws MxsmlException {
        int[] enabled = new int[1];
        functions.mxSmlGetSgpuToggle(device, enabled);
        return enabled[0] != 0;
    }

    public void setEnabled(boolean enabled) throws MxsmlException {
        if (enabled() != enabled) {
            functions.mxSmlSetSgpuToggle(device, enabled ? 1 : 0);
        }
    }

    public int schedClass() throws MxsmlException {
        int[] schedClass = new int[1];
        functions.mxSmlGetDeviceSchedClass(device, schedClass);
        return schedClass[0];
    }

    public void setSchedClass(int schedClass) throws MxsmlException {
        if (schedClass() != schedClass) {
            functions.mxSmlSetDeviceSchedClass(device, schedClass);
        }
    }

    public int maxCount() throws MxsmlException {
        try {
            return functions.mxSmlGetMaxSgpuCount();
        } catch (MxsmlException e) {
            e.rethrowUnlessUnsupported();
            return LEGACY_MAX_COUNT;
        }
    }

    public Quota quota() throws MxsmlException {
        var quota = new SgpuAvailableQuota();
        functions.mxSmlGetSgpuAvailableQuota(device, quota);
        return new Quota(quota.totalVramQuota, quota.vramQuota, quota.computeQuota);
    }

    /** Asks for every id, since ids have gaps and the library's count is 0 on any error. */
    public List<Sgpu> list() throws MxsmlException {
        List<Sgpu> found = new ArrayList<>();
        for (int id = 0, end = maxCount(); id < end; id++) {
            var info = new SgpuInfo();
            try {
                functions.mxSmlGetSgpuInfo(device, id, info);
            } catch (MxsmlException e) {
                e.rethrowUnlessUnsupported();
                continue;
            }
            found.add(new Sgpu(id, info.minor, alias(id)));
        }
        return found;
    }

    private String alias(int id) throws MxsmlException {
        byte[] alias = new byte[ALIAS_SIZE];
        functions.mxSmlGetSgpuAlias(device, id, alias, new int[] {alias.length});
        return Device.text(alias);
    }

    /** One that cannot be named is removed again, since nothing else would tell whose it is. */
    public Sgpu create(int memoryMiB, int computePercent, String alias) throws MxsmlException {
        int[] id = new int[1];
        functions.mxSmlCreateSgpu(device, memoryMiB, computePercent, id);
        try {
            functions.mxSmlSetSgpuAlias(device, id[0], alias);
        } catch (MxsmlException e) {
            functions.mxSmlRemoveSgpu(device, id[0]);
            throw e;
        }
        var info = new SgpuInfo();
        functions.mxSmlGetSgpuInfo(device, id[0], info);
        return new Sgpu(id[0], info.minor, alias);
    }

    public void remove(Sgpu sgpu) throws MxsmlException {
        functions.mxSmlRemoveSgpu(device, sgpu.id());
    }
}
