/**
 * MPS control daemons, one for each shared GPU or partition.
 *
 * <p>Two processes meet in one folder of the host. kerf-node ({@link MpsDaemons}) owns the files and mounts in it, and
 * kerf-mps ({@link Supervisor}) owns the daemons, so that either can restart without the other's work being lost.
 * kerf-mps has only this module's jar on its class path.
 */
@NullMarked
package io.kerf.adapter.nvidia.mps;

import org.jspecify.annotations.NullMarked;
