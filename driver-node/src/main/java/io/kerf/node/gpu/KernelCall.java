package io.kerf.node.gpu;

import io.kerf.api.adapter.AdapterException;
import java.io.IOException;

/** Work on sysfs or procfs. Like a call to an adapter it may block, and cannot be interrupted. */
interface KernelCall {
    void run() throws AdapterException, IOException, InterruptedException;
}
