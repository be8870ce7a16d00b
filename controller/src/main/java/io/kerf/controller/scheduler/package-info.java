/** What this cluster's scheduler can do, and what it gets wrong. Every test of the Kubernetes version is here. */
@NullMarked
package io.kerf.controller.scheduler;

import org.jspecify.annotations.NullMarked;
