/** What a GPU is, the devices that can be made of it, and which of them overlap. */
@NullMarked
package io.kerf.api.device;

import org.jspecify.annotations.NullMarked;
