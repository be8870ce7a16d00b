/** The adapter for MetaX GPUs: whole GPUs, and time-sliced shares that are sGPUs. */
@NullMarked
package io.kerf.adapter.metax;

import org.jspecify.annotations.NullMarked;
