/** Which ResourceQuota a request would get past, and the keys that close the gap. */
@NullMarked
package io.kerf.controller.admission.quota;

import org.jspecify.annotations.NullMarked;
